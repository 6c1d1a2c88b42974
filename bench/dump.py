#!/usr/bin/python3
"""Dumps one running JVM with heapdump and with `jcmd GC.heap_dump -all`, in turns.

Prints medians, ranges and ratios. The stall is the longest gap between two requests of the
application's own thread. Peak memory is the tool's resident set: the JVM's growth is not in it.
"""
import argparse
import ctypes
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
MIB = 1 << 20
PR_SET_PTRACER = 0x59616D61
COLLECTORS = {"g1": "-XX:+UseG1GC", "parallel": "-XX:+UseParallelGC", "serial": "-XX:+UseSerialGC"}
WALL, STALL = "wall time, s", "longest stall, ms"
SIZE, MEMORY = "file size, MiB", "peak memory, MiB"

Figures = dict[str, float]


@dataclass
class Shop:
    process: "subprocess.Popen[str]"

    def read_line(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline() or sys.exit("the JVM has ended")

    def stall_since_last_asked(self) -> float:
        print(file=self.process.stdin, flush=True)
        return int(self.read_line()) / 1e6


def let_siblings_trace() -> None:
    """Under Yama only ancestors may, unless the target says otherwise."""
    ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(os.getppid()), 0, 0, 0)


@contextmanager
def running_shop(options: argparse.Namespace, directory: str) -> Iterator[Shop]:
    subprocess.run([options.jdk / "bin/javac", "-d", directory, BENCH / "Shop.java"], check=True)
    command = [options.jdk / "bin/java", f"-Xmx{options.mib * 3 // 2 + 32}m",
               COLLECTORS[options.collector], *options.flags, "-cp", directory,
               "Shop", str(options.mib)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          preexec_fn=let_siblings_trace) as process:
        shop = Shop(process)
        shop.read_line()
        yield shop


def commands(options: argparse.Namespace, pid: int, output: Path) -> dict[str, list[str]]:
    compression = [f"-gz={options.level}"] if options.level else []
    return {
        "heapdump": [str(options.heapdump), "-p", str(pid), "-z", str(options.level),
                     "--method", options.method, "-o", str(output)],
        "jcmd": [str(options.jdk / "bin/jcmd"), str(pid), "GC.heap_dump", "-all", *compression,
                 str(output)],
    }


def measure(shop: Shop, command: list[str], output: Path) -> Figures:
    shop.stall_since_last_asked()
    started = time.monotonic()
    with subprocess.Popen(command, stdout=sys.stderr) as tool:
        _, status, usage = os.wait4(tool.pid, 0)
    wall = time.monotonic() - started
    if status != 0 or not output.exists():
        sys.exit(f"{command[0]} failed")
    figures = {WALL: wall, STALL: shop.stall_since_last_asked(), SIZE: output.stat().st_size / MIB,
               MEMORY: usage.ru_maxrss / 1024}
    output.unlink()
    return figures


def spread(values: list[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def report(options: argparse.Namespace, runs: dict[str, list[Figures]]) -> None:
    print(f"{options.mib} MiB live, {options.collector}, level {options.level}, method "
          f"{options.method}, {len(os.sched_getaffinity(0))} CPUs, median of {options.runs}\n")
    print("| | heapdump | jcmd | jcmd / heapdump |\n|---|---|---|---|")
    for figure in (WALL, STALL, SIZE):
        ours, theirs = ([run[figure] for run in runs[tool]] for tool in ("heapdump", "jcmd"))
        ratio = statistics.median(theirs) / statistics.median(ours)
        print(f"| {figure} | {spread(ours)} | {spread(theirs)} | {ratio:.2f} |")
    # jcmd's work is done inside the JVM, so its own memory says nothing.
    print(f"| {MEMORY} | {spread([run[MEMORY] for run in runs['heapdump']])} | | |")


def parse_options() -> argparse.Namespace:
    javac = Path(shutil.which("javac") or "javac").resolve()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heapdump", type=Path, default=BENCH.parent / "build/heapdump")
    parser.add_argument("--jdk", type=Path, default=javac.parents[1], help="default: javac's")
    parser.add_argument("--collector", choices=COLLECTORS, default="g1")
    parser.add_argument("--mib", type=int, default=1024, help="live heap (default: 1024)")
    parser.add_argument("--level", type=int, choices=range(10), default=6)
    parser.add_argument("--method", choices=["auto", "fork", "freeze"], default="auto")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("flags", nargs="*", metavar="JVM_FLAG", help="after --")
    options = parser.parse_args()
    if options.mib < 1 or options.runs < 1:
        parser.error("--mib and --runs must be at least 1")
    if not options.heapdump.is_file():
        parser.error(f"{options.heapdump} is missing: build it, or pass --heapdump")
    return options


def main() -> None:
    options = parse_options()
    runs: dict[str, list[Figures]] = {"heapdump": [], "jcmd": []}
    with tempfile.TemporaryDirectory() as directory, running_shop(options, directory) as shop:
        output = Path(directory, "dump")
        for _ in range(options.runs):
            for tool, command in commands(options, shop.process.pid, output).items():
                runs[tool].append(measure(shop, command, output))
    report(options, runs)


if __name__ == "__main__":
    main()
