"""The JDKs under test, and all that differs between their versions."""
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

COLLECTORS = {
    "g1": "-XX:+UseG1GC",
    "parallel": "-XX:+UseParallelGC",
    "serial": "-XX:+UseSerialGC",
}
UNREADABLE_COLLECTORS = {"ZGC": "-XX:+UseZGC", "Shenandoah": "-XX:+UseShenandoahGC"}
SUPPORTED_VERSIONS = (17,)


@dataclass(frozen=True)
class Jdk:
    home: Path

    @property
    def version(self):
        release = (self.home / "release").read_text()
        return int(re.search(r'JAVA_VERSION="(?:1\.)?(\d+)', release)[1])

    def tool(self, name):
        return str(self.home / "bin" / name)

    def compile(self, sources, destination, class_path=None):
        language = [] if self.version == 8 else ["--release", "8", "-Xlint:-options"]
        libraries = ["-cp", class_path] if class_path else []
        subprocess.run([self.tool("javac"), "-g", "-encoding", "UTF-8", *language, *libraries,
                        "-d", destination, *sources], check=True)

    def unreadable_collector(self, name):
        """The flags that select it. Warnings are off, since ZGC has some about the machine."""
        return ["-XX:+UnlockExperimentalVMOptions", UNREADABLE_COLLECTORS[name], "-Xlog:disable"]

    def gc_log_flag(self, path):
        return f"-Xloggc:{path}" if self.version == 8 else f"-Xlog:gc:file={path}"


def find_jdks():
    """Those in TEST_JDKS, separated by colons; else the system's supported ones; else javac's."""
    if os.environ.get("TEST_JDKS"):
        return [Jdk(Path(home)) for home in os.environ["TEST_JDKS"].split(":")]
    compilers = [javac for version in SUPPORTED_VERSIONS
                 for javac in Path("/usr/lib/jvm").glob(f"java-{version}-openjdk-*/bin/javac")]
    compilers = compilers or [Path(shutil.which("javac") or "javac").resolve()]
    return [Jdk(javac.parents[1]) for javac in compilers]
