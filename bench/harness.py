"""What the benchmarks share: their options, the JVM under test, and measuring a command."""
import argparse
import ctypes
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

BENCH = Path(__file__).resolve().parent
MIB = 1 << 20
PR_SET_PTRACER = 0x59616D61

Command = Sequence[str | Path]
Number = TypeVar("Number", int, float)


def positive(kind: type[Number]) -> Callable[[str], Number]:
    def positive_number(text: str) -> Number:
        if kind(text) <= 0:
            raise ValueError(text)
        return kind(text)

    return positive_number


def option_parser(description: str | None) -> argparse.ArgumentParser:
    javac = Path(shutil.which("javac") or "javac").resolve()
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--heapdump", type=Path, default=BENCH.parent / "build/heapdump")
    parser.add_argument("--jdk", type=Path, default=javac.parents[1], help="default: javac's")
    parser.add_argument("flags", nargs="*", metavar="JVM_FLAG", help="after --")
    return parser


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    options = parser.parse_args()
    if not options.heapdump.is_file():
        parser.error(f"{options.heapdump} is missing: build it, or pass --heapdump")
    options.heapdump = options.heapdump.resolve()
    return options


@contextmanager
def scratch_directory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="heapdump-bench-") as directory:
        yield Path(directory)


def output_of(command: Command) -> str:
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{ended.stderr}")
    return ended.stdout


def java_command(jdk: Path, directory: Path, main: str, flags: Iterable[str],
                 libraries: Iterable[Path] = ()) -> Command:
    """Compiles the program `main` of this folder into `directory`."""
    class_path = ":".join(map(str, [directory, *libraries]))
    output_of([jdk / "bin/javac", "-cp", class_path, "-d", directory, BENCH / f"{main}.java"])
    return [jdk / "bin/java", *flags, "-cp", class_path, main]


@dataclass
class Jvm:
    process: "subprocess.Popen[str]"

    def read_line(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline() or sys.exit("the JVM has ended")

    def ask(self) -> str:
        print(file=self.process.stdin, flush=True)
        return self.read_line()


def let_siblings_trace() -> None:
    """Under Yama only ancestors may, unless the target says otherwise."""
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(os.getppid()), 0, 0, 0)


@contextmanager
def running(command: Command) -> Iterator[Jvm]:
    """For a program that prints a line when it is ready, and ends with its input."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          preexec_fn=let_siblings_trace) as process:
        jvm = Jvm(process)
        jvm.read_line()
        yield jvm


def shop_command(jdk: Path, directory: Path, mib: int, flags: Iterable[str]) -> Command:
    return [*java_command(jdk, directory, "Shop", [f"-Xmx{mib * 3 // 2 + 32}m", *flags]), str(mib)]


@dataclass
class Cost:
    seconds: float
    peak_bytes: int
    cpu_seconds: float


def cost_of(command: Command) -> Cost:
    """Standard output is shown only if the command fails.

    The peak resident set is never below this script's own, since a child inherits the mark.
    """
    with tempfile.TemporaryFile("w+", errors="replace") as printed:
        started = time.monotonic()
        with subprocess.Popen(command, stdout=printed) as tool:
            _, status, usage = os.wait4(tool.pid, 0)
        seconds = time.monotonic() - started
        if status != 0:
            printed.seek(0)
            sys.exit(f"{command[0]} failed:\n{printed.read()}")
    return Cost(seconds, usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime)


def cpu_count() -> int:
    return len(os.sched_getaffinity(0))


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """In Markdown. Each row begins with its name, which has no heading."""
    print(f"| | {' | '.join(headings)} |\n|---|{'---|' * len(headings)}")
    for row in rows:
        print(f"| {' | '.join(row)} |")
