"""A JVM that runs Shapes.java, and what one dump of it costs."""
import json
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import harness
from harness import BENCH, MIB, Command, Jvm

H2_JAR = Path("/usr/share/java/h2.jar")
SHAPES = ["shop", "arrays", "list", "h2"]


@dataclass
class Dump:
    seconds: float
    stall_ms: float
    file_mib: float
    peak_mib: float
    method: str = ""
    paused_ms: float = 0  # the longest hold, by heapdump's summary
    extra_mib: float = 0


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@cache
def jdk_name(jdk: Path) -> str:
    return "JDK " + harness.output_of([jdk / "bin/java", "--version"]).split()[1]


def compile_programs(jdk: Path, directory: Path) -> None:
    """For every JDK from 11 on."""
    harness.output_of([jdk / "bin/javac", "--release", "11", "-d", directory,
                       BENCH / "Shapes.java", BENCH / "Shop.java"])
    harness.output_of(["cc", "-O2", "-shared", "-fPIC", f"-I{jdk}/include",
                       f"-I{jdk}/include/linux", "-o", directory / "libbarefork.so",
                       BENCH / "barefork.c"])


class Subject:
    def __init__(self, jvm: Jvm, jdk: Path, directory: Path) -> None:
        self.jvm = jvm
        self.directory = directory
        self.output = directory / "dump"
        self.pid = str(jvm.process.pid)
        self.jcmd: Command = [jdk / "bin/jcmd", self.pid]
        self.heap_mib = self.ask("heap") / MIB
        # Asking also starts the attach listener, so that neither tool pays for that.
        usage = harness.output_of([*self.jcmd, "help", "GC.heap_dump"])
        self.parallel = [f"-parallel={harness.cpu_count()}"] if "-parallel" in usage else []

    def ask(self, question: str) -> int:
        print(question, file=self.jvm.process.stdin, flush=True)
        return int(self.jvm.read_line())

    def bare_fork_ms(self) -> float:
        took = self.ask("fork") / 1e6
        progress(f"  bare fork: {took:.1f} ms")
        return took

    def time_reading(self) -> float:
        """Of as many bytes as the heap uses, from its fullest mapping and on all CPUs."""
        mappings = re.findall(r"^(\w+)-\w+ .*\n(?:.*\n)*?Rss: +(\d+)",
                              Path(f"/proc/{self.pid}/smaps").read_text(), re.MULTILINE)
        kib, start = max((int(kib), int(start, 16)) for start, kib in mappings)
        step, count = MIB // 4, harness.cpu_count()

        def read(part: int) -> None:
            buffers = [bytearray(step)]
            with open(f"/proc/{self.pid}/mem", "rb") as memory:
                for offset in range(part * step, int(self.heap_mib * MIB), count * step):
                    os.preadv(memory.fileno(), buffers, start + offset % (kib * 1024))

        started = time.monotonic()
        with ThreadPoolExecutor(count) as pool:
            list(pool.map(read, range(count)))
        return time.monotonic() - started

    def measure(self, command: Command) -> Dump:
        self.ask("stall")
        cost = harness.cost_of(command)
        if not self.output.exists():
            sys.exit(f"{command[0]} wrote no dump")
        dump = Dump(cost.seconds, self.ask("stall") / 1e6, self.output.stat().st_size / MIB,
                    cost.peak_bytes / MIB)
        self.output.unlink()
        return dump

    def dump_with_heapdump(self, heapdump: Path, arguments: Sequence[str],
                           launcher: Command = (), output: str | None = None) -> Dump:
        """With another `output`, the launcher must create the usual one."""
        summary = self.directory / "summary.json"
        dump = self.measure([*launcher, heapdump, "-q", "-p", self.pid, *arguments,
                             "--json", summary, "-o", output or self.output])
        [said] = json.loads(summary.read_text())["jvms"]
        summary.unlink()
        dump.method, dump.paused_ms = said["method"], said["dump"]["longest_pause_ms"]
        dump.extra_mib = (said["dump"]["extra_memory"] or 0) / MIB
        progress(f"  heapdump {' '.join(arguments)}: {describe(dump)}, "
                 f"peak {dump.peak_mib:.0f} MiB, by {dump.method}, which held it "
                 f"{said['dump']['holds']} times for up to {dump.paused_ms:.1f} ms"
                 + (f" ({said['reason']})" if said["reason"] else ""))
        return dump

    def dump_with_jcmd(self, level: int) -> Dump:
        arguments = ["-all", *self.parallel, *([f"-gz={level}"] if level else [])]
        dump = self.measure([*self.jcmd, "GC.heap_dump", *arguments, self.output])
        progress(f"  jcmd {' '.join(arguments)}: {describe(dump)}")
        return dump


def describe(dump: Dump) -> str:
    return f"{dump.seconds:.2f} s, stall {dump.stall_ms:.1f} ms, file {dump.file_mib:.1f} MiB"


@contextmanager
def running(jdk: Path, directory: Path, shape: str, mib: int, flags: Sequence[str],
            launcher: Command = ()) -> Iterator[Subject]:
    progress(f"{shape} on {jdk_name(jdk)}")
    # G1 gives a large array whole regions, and may so waste as much again.
    limit = mib * (4 if shape == "arrays" else 3) // 2 + 32
    started = time.monotonic()
    native = [] if jdk_name(jdk).startswith("JDK 11") else ["--enable-native-access=ALL-UNNAMED"]
    with harness.running([*launcher, jdk / "bin/java", f"-Xmx{limit}m", *native,
                          f"-Djava.library.path={directory}", *flags,
                          "-cp", f"{directory}:{H2_JAR}", "Shapes", shape, str(mib)]) as jvm:
        subject = Subject(jvm, jdk, directory)
        progress(f"  {subject.heap_mib:.0f} MiB in use after {time.monotonic() - started:.1f} s")
        yield subject
