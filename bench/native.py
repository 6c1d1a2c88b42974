#!/usr/bin/python3
"""Times the dump of a small JVM before and after it has taken much memory from malloc."""
import argparse
import json
import os
import statistics
from pathlib import Path

import harness
from harness import MIB, Cost, positive


def costs_of_dump(options: argparse.Namespace, pid: int) -> list[Cost]:
    command = [options.heapdump, "-p", str(pid), "-q", "-z", "6", "-o", os.devnull]
    return [harness.cost_of(command) for _ in range(options.runs)]


def row(options: argparse.Namespace, directory: Path, size: int) -> list[str]:
    command = harness.java_command(options.jdk, directory, "Blocks", options.flags)
    with harness.running([*command, str(options.mib), str(size)]) as jvm:
        before = costs_of_dump(options, jvm.process.pid)
        jvm.ask()
        after = costs_of_dump(options, jvm.process.pid)
        memory = json.loads(harness.output_of(
            [options.heapdump, "report", "-p", str(jvm.process.pid), "--format", "json"]))["memory"]
    seconds = [statistics.median(cost.seconds for cost in costs) for costs in (before, after)]
    peaks = [max(cost.peak_bytes for cost in costs) / MIB for costs in (before, after)]
    owned = sum(group["resident"] for group in memory["groups"] if group["field"] == "Blocks.list")
    return [f"{size:,} bytes", *(f"{each:.2f}" for each in seconds),
            *(f"{each:.0f}" for each in peaks),
            "dropped" if memory["no_owners"] else f"{owned / MIB:.0f}"]


def main() -> None:
    parser = harness.option_parser(__doc__)
    parser.add_argument("--mib", type=positive(int), default=1024, help="default: 1024")
    parser.add_argument("--sizes", type=positive(int), nargs="+",
                        default=[1 << 20, 65536, 4096, 600, 48], help="of the blocks, from 16 on")
    parser.add_argument("--runs", type=positive(int), default=3, help="default: 3")
    options = harness.parse(parser)
    with harness.scratch_directory() as directory:
        harness.print_table(
            ["seconds before", "after", "peak MiB before", "after", "MiB owned"],
            (row(options, directory, size) for size in options.sizes))


if __name__ == "__main__":
    main()
