"""JVMs inside a program of ours. See tests/native/embedder.c."""
from .programs import compile_c


def libjvm_of(jdk):
    return next(path for pattern in ("lib/server", "jre/lib/*/server")
                for path in jdk.home.glob(f"{pattern}/libjvm.so"))


def embedded(programs, habit="none"):
    """A launcher for Jvm."""
    embedder, include = programs.directory / "embedder", programs.jdk.home / "include"
    if not embedder.exists():
        compile_c("embedder.c", embedder, f"-I{include}", f"-I{include}/linux", "-pthread")
    return [embedder, habit, libjvm_of(programs.jdk)]
