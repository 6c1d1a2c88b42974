#!/usr/bin/python3
"""What `heapdump run` costs a healthy JVM, for each --on kind, beside the plain JVM.

The variants take turns, in a new order each round. A ratio is the median, over the rounds, of a
variant's figure divided by the plain JVM's in that round. "plain again" shows the noise. Start-up
is the whole command, so it includes heapdump's own, which a build pays only once. A switch is one
yield of a virtual thread that does nothing else; those are measured from JDK 21 on.
"""
import argparse
import random
import re
import statistics
from collections.abc import Callable
from pathlib import Path

import harness
from harness import Command, positive

KINDS = ["heap", "metaspace", "direct", "threads"]
PLAIN = "plain"

Samples = dict[str, list[float]]


def variants(options: argparse.Namespace, directory: Path) -> dict[str, Command]:
    java = harness.java_command(options.jdk, directory, "Healthy",
                                ["-Xms256m", "-Xmx256m", *options.flags])
    commands = {PLAIN: java, "plain again": java}
    for kinds in [*KINDS, ",".join(KINDS)]:
        commands[f"--on {kinds}"] = [options.heapdump, "run", "--on", kinds,
                                     "-o", directory / "%p.hprof", "--", *java]
    return commands


def milliseconds_to_run(command: Command) -> float:
    return harness.cost_of(command).seconds * 1e3


def millions_per_second(work: str, seconds: float) -> Callable[[Command], float]:
    return lambda command: float(harness.output_of([*command, work, str(seconds)])) / 1e6


def loops_for(jdk: Path) -> list[str]:
    version = re.search(r"javac (\d+)", harness.output_of([jdk / "bin/javac", "-version"]))
    has_virtual_threads = version and int(version[1]) >= 21
    return ["allocations", "exceptions", *(["switches"] if has_virtual_threads else [])]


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
    harness.print_table(list(columns), (
        [name, *(cell(samples, name) for samples in columns.values())] for name in names))


def parse_options() -> argparse.Namespace:
    parser = harness.option_parser(__doc__)
    parser.add_argument("--starts", type=positive(int), default=40,
                        help="rounds of start-up (default: 40)")
    parser.add_argument("--runs", type=positive(int), default=5,
                        help="rounds of each loop (default: 5)")
    parser.add_argument("--seconds", type=positive(float), default=1,
                        help="of each loop, after as many to warm up (default: 1)")
    return harness.parse(parser)


def main() -> None:
    options = parse_options()
    with harness.scratch_directory() as directory:
        commands = variants(options, directory)
        columns = {"start-up, ms": in_turns(commands, milliseconds_to_run, options.starts)}
        for work in loops_for(options.jdk):
            columns[f"{work}, million/s"] = in_turns(
                commands, millions_per_second(work, options.seconds), options.runs)
    report(list(commands), columns)


if __name__ == "__main__":
    main()
