#!/usr/bin/python3
"""What `heapdump run` costs a healthy JVM, for each --on kind, beside the plain JVM.

The variants take turns, in a new order each round. A ratio is the median, over the rounds, of a
variant's figure divided by the plain JVM's in that round. "plain again" shows the noise. Start-up
is the whole command, so it includes heapdump's own, which a build pays only once.
"""
import argparse
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

BENCH = Path(__file__).resolve().parent
KINDS = ["heap", "metaspace", "direct", "threads"]
PLAIN = "plain"

Command = list[str]
Samples = dict[str, list[float]]


def variants(options: argparse.Namespace, directory: str) -> dict[str, Command]:
    java = [str(options.jdk / "bin/java"), "-Xms256m", "-Xmx256m", *options.flags,
            "-cp", directory, "Healthy"]
    supervised = {f"--on {kinds}": [str(options.heapdump), "run", "--on", kinds,
                                    "-o", f"{directory}/%p.hprof", "--", *java]
                  for kinds in [*KINDS, ",".join(KINDS)]}
    return {PLAIN: java, "plain again": java} | supervised


def output_of(command: Command) -> str:
    ended = subprocess.run(command, capture_output=True, text=True)
    if ended.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{ended.stderr}")
    return ended.stdout


def milliseconds_to_run(command: Command) -> float:
    started = time.monotonic()
    output_of(command)
    return (time.monotonic() - started) * 1e3


def millions_per_second(work: str, seconds: float) -> Callable[[Command], float]:
    return lambda command: float(output_of([*command, work, str(seconds)])) / 1e6


def in_turns(commands: dict[str, Command], measure: Callable[[Command], float],
             rounds: int) -> Samples:
    samples: Samples = {name: [] for name in commands}
    for _ in range(rounds):
        for name in random.sample(list(commands), len(commands)):
            samples[name].append(measure(commands[name]))
    return samples


def cell(samples: Samples, name: str) -> str:
    median = f"{statistics.median(samples[name]):.2f}"
    if name == PLAIN:
        return median
    ratios = [ours / plain for ours, plain in zip(samples[name], samples[PLAIN])]
    return f"{median}, ×{statistics.median(ratios):.3f} ({min(ratios):.2f} to {max(ratios):.2f})"


def report(names: list[str], columns: dict[str, Samples]) -> None:
    print(f"| | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name in names:
        print(f"| {name} | {' | '.join(cell(samples, name) for samples in columns.values())} |")


def parse_options() -> argparse.Namespace:
    javac = Path(shutil.which("javac") or "javac").resolve()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--heapdump", type=Path, default=BENCH.parent / "build/heapdump")
    parser.add_argument("--jdk", type=Path, default=javac.parents[1], help="default: javac's")
    parser.add_argument("--starts", type=int, default=40, help="rounds of start-up (default: 40)")
    parser.add_argument("--runs", type=int, default=5, help="rounds of each loop (default: 5)")
    parser.add_argument("--seconds", type=float, default=1,
                        help="of each loop, after as many to warm up (default: 1)")
    parser.add_argument("flags", nargs="*", metavar="JVM_FLAG", help="after --")
    options = parser.parse_args()
    if min(options.starts, options.runs, options.seconds) <= 0:
        parser.error("--starts, --runs and --seconds must be positive")
    if not options.heapdump.is_file():
        parser.error(f"{options.heapdump} is missing: build it, or pass --heapdump")
    return options


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as directory:
        output_of([str(options.jdk / "bin/javac"), "-d", directory, str(BENCH / "Healthy.java")])
        commands = variants(options, directory)
        columns = {"start-up, ms": in_turns(commands, milliseconds_to_run, options.starts)}
        for work in ("allocations", "exceptions"):
            columns[f"{work}, million/s"] = in_turns(
                commands, millions_per_second(work, options.seconds), options.runs)
    report(list(commands), columns)


if __name__ == "__main__":
    main()
