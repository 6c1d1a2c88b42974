"""Builds the programs in tests/java and tests/native."""
import fcntl
import hashlib
import shutil
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

from support.java.jdk import Jdk
from support.java.old_class import subroutine_class
from support.paths import PROJECT, TESTS

COMPILED = PROJECT / "build-programs"
FOR_EVERY_JDK = "common", "dump", "harm", "analysis"


@dataclass(frozen=True)
class Programs:
    """The Java programs, as one JDK compiled them."""
    jdk: Jdk
    directory: Path
    jars: tuple = ()
    flags: tuple = ()

    def command(self, main, *arguments, flags=()):
        return [self.jdk.tool("java"), "-Xmx256m", f"-Djava.library.path={self.directory}",
                *self.jdk.standing_flags, *self.flags, *flags,
                "-cp", ":".join(map(str, [self.directory, *self.jars])), main,
                *map(str, arguments)]


def compile_c(source, output, *flags, compiler="cc"):
    language = ["-std=c11"] if str(source).endswith(".c") else []
    subprocess.run([compiler, *language, "-D_GNU_SOURCE", "-O1", "-Wall", "-Wextra", "-Werror",
                    *flags, TESTS / "native" / source, "-o", output], check=True)
    return output


def _compile_all(jdk, directory):
    jdk.compile(sorted(source for folder in FOR_EVERY_JDK
                       for source in (TESTS / "java" / folder).glob("*.java")), directory)
    if jdk.version >= 21:
        jdk.compile(sorted((TESTS / "java/21").glob("*.java")), directory, directory, release=21)
    with zipfile.ZipFile(directory / "redefiner.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF",
                     "Premain-Class: Redefiner\nCan-Redefine-Classes: true\n")
    (directory / "Subroutine.class").write_bytes(subroutine_class())
    for source, library in ("jni_roots.c", "libjniroots.so"), ("critical.c", "libcritical.so"):
        compile_c(source, directory / library, "-shared", "-fPIC", *jdk.include_flags)
    compile_c("natives.cpp", directory / "libnatives.so", "-shared", "-fPIC", "-std=c++14",
              *jdk.include_flags, compiler="c++")


def _digest(jdk):
    sources = [*(TESTS / "java").rglob("*.java"), *(TESTS / "native").iterdir(),
               *(TESTS / "support/java").glob("*.py")]
    compiler = Path(jdk.tool("javac")).resolve()
    return hashlib.sha256(b"".join([f"{compiler} {compiler.stat().st_mtime}".encode(),
                                    *(path.read_bytes() for path in sorted(sources))])).hexdigest()


def build_programs(jdk, directory):
    """Gives a copy that tests may add to. Workers and later runs share what was compiled."""
    kept = COMPILED / _digest(jdk)
    COMPILED.mkdir(exist_ok=True)
    with open(kept.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if kept.exists():
            shutil.copytree(kept, directory, dirs_exist_ok=True)
        else:
            _compile_all(jdk, directory)
            shutil.copytree(directory, kept.with_suffix(".part"), dirs_exist_ok=True).rename(kept)
    return Programs(jdk, directory)
