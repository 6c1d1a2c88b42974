"""Builds the programs in tests/java and tests/native."""
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

from .jdk import Jdk
from .old_class import subroutine_class
from .paths import TESTS


@dataclass(frozen=True)
class Programs:
    """The Java programs, as one JDK compiled them."""
    jdk: Jdk
    directory: Path

    def command(self, main, *arguments, flags=()):
        return [self.jdk.tool("java"), "-Xmx256m", f"-Djava.library.path={self.directory}",
                *self.jdk.standing_flags, *flags,
                "-cp", str(self.directory), main, *map(str, arguments)]


def compile_c(source, output, *flags):
    subprocess.run(["cc", "-std=c11", "-D_GNU_SOURCE", "-O1", "-Wall", "-Wextra", "-Werror", *flags,
                    TESTS / "native" / source, "-o", output], check=True)
    return output


def build_programs(jdk, directory):
    jdk.compile(sorted((TESTS / "java").glob("*.java")), directory)
    if jdk.version >= 21:
        jdk.compile(sorted((TESTS / "java/21").glob("*.java")), directory, directory, release=21)
    with zipfile.ZipFile(directory / "redefiner.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF",
                     "Premain-Class: Redefiner\nCan-Redefine-Classes: true\n")
    (directory / "Subroutine.class").write_bytes(subroutine_class())
    # One build of 8.0.112 has its headers a folder deeper.
    for source, library in ("jni_roots.c", "libjniroots.so"), ("critical.c", "libcritical.so"):
        compile_c(source, directory / library, "-shared", "-fPIC", *jdk.include_flags)
    return Programs(jdk, directory)
