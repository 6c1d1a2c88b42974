"""JVMs inside a program of ours. See tests/native/embedder.c."""
from .programs import compile_c


def libjvm_of(jdk):
    return next(path for pattern in ("lib/server", "jre/lib/*/server")
                for path in jdk.home.glob(f"{pattern}/libjvm.so"))


def embedded(programs, habit="none"):
    """A launcher for Jvm."""
    embedder = programs.directory / "embedder"
    if not embedder.exists():
        compile_c("embedder.c", embedder, *programs.jdk.include_flags, "-pthread")
    return [embedder, habit, libjvm_of(programs.jdk)]
