#!/usr/bin/python3
"""Dumps one running JVM with heapdump and with `jcmd GC.heap_dump -all`, in turns.

Prints medians, ranges and ratios. The stall is the longest gap between two requests of the
application's own thread. Peak memory is the tool's resident set: the JVM's growth is not in it.
"""
import argparse
import statistics
import sys
from pathlib import Path

import harness
from harness import MIB, Command, Jvm, positive, spread

COLLECTORS = {"g1": "-XX:+UseG1GC", "parallel": "-XX:+UseParallelGC", "serial": "-XX:+UseSerialGC"}
WALL, STALL = "wall time, s", "longest stall, ms"
SIZE, MEMORY = "file size, MiB", "peak memory, MiB"

Figures = dict[str, float]


def commands(options: argparse.Namespace, pid: int, output: Path) -> dict[str, Command]:
    compression = [f"-gz={options.level}"] if options.level else []
    return {
        "heapdump": [options.heapdump, "-p", str(pid), "-z", str(options.level),
                     "--method", options.method, "-o", output],
        "jcmd": [options.jdk / "bin/jcmd", str(pid), "GC.heap_dump", "-all", *compression, output],
    }


def stall_since_last_asked(shop: Jvm) -> float:
    return int(shop.ask()) / 1e6


def measure(shop: Jvm, command: Command, output: Path) -> Figures:
    stall_since_last_asked(shop)
    cost = harness.cost_of(command)
    if not output.exists():
        sys.exit(f"{command[0]} wrote no dump")
    figures = {WALL: cost.seconds, STALL: stall_since_last_asked(shop),
               SIZE: output.stat().st_size / MIB, MEMORY: cost.peak_bytes / MIB}
    output.unlink()
    return figures


def report(options: argparse.Namespace, runs: dict[str, list[Figures]]) -> None:
    print(f"{options.mib} MiB live, {options.collector}, level {options.level}, method "
          f"{options.method}, {harness.cpu_count()} CPUs, median of {options.runs}\n")
    rows = []
    for figure in (WALL, STALL, SIZE):
        ours, theirs = ([run[figure] for run in runs[tool]] for tool in ("heapdump", "jcmd"))
        ratio = statistics.median(theirs) / statistics.median(ours)
        rows.append([figure, spread(ours), spread(theirs), f"{ratio:.2f}"])
    # jcmd's work is done inside the JVM, so its own memory says nothing.
    rows.append([MEMORY, spread([run[MEMORY] for run in runs["heapdump"]]), "", ""])
    harness.print_table(["heapdump", "jcmd", "jcmd / heapdump"], rows)


def parse_options() -> argparse.Namespace:
    parser = harness.option_parser(__doc__)
    parser.add_argument("--collector", choices=COLLECTORS, default="g1")
    parser.add_argument("--mib", type=positive(int), default=1024, help="live heap (default: 1024)")
    parser.add_argument("--level", type=int, choices=range(10), default=6)
    parser.add_argument("--method", choices=["auto", "fork", "freeze"], default="auto")
    parser.add_argument("--runs", type=positive(int), default=3)
    return harness.parse(parser)


def main() -> None:
    options = parse_options()
    runs: dict[str, list[Figures]] = {"heapdump": [], "jcmd": []}
    flags = [COLLECTORS[options.collector], *options.flags]
    with harness.scratch_directory() as directory:
        output = directory / "dump"
        program = harness.shop_command(options.jdk, directory, options.mib, flags)
        with harness.running(program) as shop:
            for _ in range(options.runs):
                for tool, command in commands(options, shop.process.pid, output).items():
                    runs[tool].append(measure(shop, command, output))
    report(options, runs)


if __name__ == "__main__":
    main()
