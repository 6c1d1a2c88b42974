#!/usr/bin/python3
"""What `heapdump watch` costs while it waits, beside `jstat`, which reads the same counters."""
import argparse
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import harness
from harness import positive


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0])
               for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def peak_mib(pid: int) -> float:
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(peak[1]) / 1024 if peak else sys.exit(f"process {pid} has ended")


def parse_options() -> argparse.Namespace:
    parser = harness.option_parser(__doc__)
    parser.add_argument("--seconds", type=positive(float), default=60,
                        help="of waiting, after a tenth as many to start (default: 60)")
    return harness.parse(parser)


def main() -> None:
    options = parse_options()
    with harness.scratch_directory() as directory, ExitStack() as started:
        jvm = started.enter_context(harness.running(
            harness.shop_command(options.jdk, directory, 16, options.flags)))
        pid = str(jvm.process.pid)
        watch = [options.heapdump, "watch", "-q", "-o", directory]
        commands = {"`watch -p`": [*watch, "-p", pid],
                    "`jstat -gc PID 500`": [options.jdk / "bin/jstat", "-gc", pid, "500"]}
        tools = {}
        for name, command in commands.items():
            tools[name] = started.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL))
            started.callback(tools[name].terminate)
        time.sleep(options.seconds / 10)
        before = {name: cpu_seconds(tool.pid) for name, tool in tools.items()}
        time.sleep(options.seconds)
        harness.print_table(["share of a core", "peak memory"], (
            [name, f"{(cpu_seconds(tool.pid) - before[name]) / options.seconds:.3%}",
             f"{peak_mib(tool.pid):.1f} MiB"] for name, tool in tools.items()))


if __name__ == "__main__":
    main()
