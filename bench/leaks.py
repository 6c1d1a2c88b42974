#!/usr/bin/python3
"""What `heapdump leaks` costs a JVM: throughput while it samples, and the stall at the end.

Throughput is orders per second of the allocating thread's CPU time, in short periods that take
turns in one JVM. A loss is the median over the rounds, with its 95% confidence interval; "off
again" shows the noise. The stall is the longest gap between two requests of the application's own
thread, beside that of `jcmd JFR.dump path-to-gc-roots=true`. Needs JDK 17 or later.
"""
import argparse
import json
import math
import random
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import harness
from harness import BENCH, MIB, Command, Jvm, positive, spread

OFF, ON = "off", "sampling"
STALL, WALL = "longest stall, ms", "wall time, s"
JVM_FLAGS = ["-XX:+UseG1GC", "-XX:+EnableDynamicAgentLoading"]
WARM_UP_PERIODS = 20
# Room for minutes of the leak, since a collection's pause would count as the tool's.
YOUNG_MIB = 384


def leaks_command(options: argparse.Namespace, jvm: Jvm, duration: str) -> Command:
    return [options.heapdump, "leaks", "-p", str(jvm.process.pid), "--duration", duration,
            "--interval", options.interval, "--format", "json"]


@contextmanager
def sampling(options: argparse.Namespace, jvm: Jvm) -> Iterator[None]:
    # A background job passes SIGINT on as ignored.
    with subprocess.Popen(leaks_command(options, jvm, "10m"), stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as tool:
        assert tool.stderr
        said = ""
        while "sampling JVM" not in said:
            said += tool.stderr.readline() or sys.exit(f"heapdump failed:\n{said}")
        try:
            yield
        finally:
            tool.send_signal(signal.SIGINT)
        report, said = tool.communicate()
    if tool.returncode != 0 or not json.loads(report)["samples"]["taken"]:
        sys.exit(f"heapdump took no samples:\n{said}")


def settle(jvm: Jvm, seconds: float) -> None:
    """Works off the page faults that follow a snapshot, and the agent's starting allowance."""
    until = time.monotonic() + seconds
    jvm.ask()
    while time.monotonic() < until:
        jvm.ask()


def median_and_interval(values: list[float]) -> str:
    """The interval comes from ranks, so it assumes no distribution."""
    ranked = sorted(values)
    outside = max(0, math.floor((len(ranked) - 1.96 * math.sqrt(len(ranked))) / 2) - 1)
    return f"{statistics.median(ranked):.1f} ({ranked[outside]:.1f} to {ranked[-1 - outside]:.1f})"


def throughput(options: argparse.Namespace, directory: Path) -> None:
    java = harness.java_command(options.jdk, directory, "Orders",
                                [*JVM_FLAGS, "-Xms128m", "-Xmx128m", "-Xmn64m", *options.flags])
    nanoseconds: dict[str, list[float]] = {OFF: [], "off again": [], ON: []}
    with harness.running([*java, str(options.depth), str(options.orders)]) as jvm:
        for _ in range(WARM_UP_PERIODS):
            allocated = float(jvm.ask().split()[1])
        for _ in range(options.rounds):
            for name in random.sample(list(nanoseconds), len(nanoseconds)):
                with sampling(options, jvm) if name == ON else nullcontext():
                    settle(jvm, options.settle)
                    nanoseconds[name].append(float(jvm.ask().split()[0]))

    print(f"Interval {options.interval}, {options.depth} filters deep, {allocated:.0f} bytes an "
          f"order, {options.rounds} rounds of {options.orders} orders, after "
          f"{options.settle} s of the same\n")
    rows = []
    for name, times in nanoseconds.items():
        losses = [100 * (1 - off / each) for each, off in zip(times, nanoseconds[OFF])]
        rows.append([name, spread([each / 1e3 for each in times]),
                     f"{allocated / statistics.median(times) * 1e9 / MIB:.0f}",
                     "" if name == OFF else median_and_interval(losses)])
    harness.print_table(["CPU time of an order, µs", "MiB/s", "throughput lost, %"], rows)


def assert_found_the_leak(path: Path) -> None:
    leaks = json.loads(path.read_text())["leaks"]
    if not any(leak["site"] and leak["site"]["class"] == "LeakyShop" for leak in leaks):
        sys.exit("heapdump missed the leak")


def assert_has_chains(options: argparse.Namespace, path: Path) -> None:
    """Without samples, JFR would look for no chains and seem fast."""
    printed = harness.output_of([options.jdk / "bin/jfr", "print", "--events", "OldObjectSample",
                                 path])
    if "root = {" not in printed:
        sys.exit("JFR found no chain")


def stall(options: argparse.Namespace, directory: Path) -> None:
    heap, log = f"{options.mib * 5 // 4 + 32 + YOUNG_MIB}m", directory / "gc.log"
    flags = [*JVM_FLAGS, f"-Xms{heap}", f"-Xmx{heap}", f"-Xmn{YOUNG_MIB}m", f"-Xlog:gc:file={log}",
             "-Xlog:jfr+startup=error",
             "-XX:StartFlightRecording=name=shop,settings=profile", *options.flags]
    java = harness.java_command(options.jdk, directory, "LeakyShop", flags, [BENCH])
    found, recording = directory / "leaks.json", directory / "shop.jfr"
    figures: dict[str, dict[str, list[float]]] = {
        figure: {"heapdump": [], "jcmd": []} for figure in (STALL, WALL)}
    with harness.running([*java, str(options.mib)]) as shop:
        commands: dict[str, Command] = {
            "heapdump": [*leaks_command(options, shop, f"{options.seconds}s"), "-qfo", found],
            "jcmd": [options.jdk / "bin/jcmd", str(shop.process.pid), "JFR.dump", "name=shop",
                     f"filename={recording}", "path-to-gc-roots=true"],
        }
        before = log.read_text().count("Pause")
        for _ in range(options.runs):
            for tool, command in commands.items():
                shop.ask()
                seconds = harness.cost_of(command).seconds
                figures[STALL][tool].append(int(shop.ask()) / 1e6)
                figures[WALL][tool].append(seconds - (options.seconds if tool == "heapdump" else 0))
            assert_found_the_leak(found)
            assert_has_chains(options, recording)
        pauses = log.read_text().count("Pause") - before

    print(f"{options.mib} MiB live, {harness.cpu_count()} CPUs, median of {options.runs}, {pauses} "
          f"GC pauses meanwhile; the wall time is without the {options.seconds} s of sampling\n")
    harness.print_table(["heapdump leaks", "jcmd JFR.dump", "jcmd / heapdump"], (
        [figure, spread(each["heapdump"]), spread(each["jcmd"]),
         f"{statistics.median(each['jcmd']) / statistics.median(each['heapdump']):.2f}"]
        for figure, each in figures.items()))


def parse_options() -> argparse.Namespace:
    parser = harness.option_parser(__doc__)
    parser.add_argument("--only", choices=["throughput", "stall"])
    parser.add_argument("--interval", default="512k", help="default: 512k, as heapdump's")
    parser.add_argument("--rounds", type=positive(int), default=100,
                        help="of throughput (default: 100)")
    parser.add_argument("--orders", type=positive(int), default=20000,
                        help="in a period (default: 20000)")
    parser.add_argument("--settle", type=positive(float), default=1,
                        help="seconds of like work before a period (default: 1)")
    parser.add_argument("--depth", type=positive(int), default=40,
                        help="frames above the work (default: 40)")
    parser.add_argument("--mib", type=positive(int), default=1024, help="live heap (default: 1024)")
    parser.add_argument("--seconds", type=positive(int), default=5,
                        help="of sampling before a stall (default: 5)")
    parser.add_argument("--runs", type=positive(int), default=3, help="of the stall (default: 3)")
    return harness.parse(parser)


def main() -> None:
    options = parse_options()
    with harness.scratch_directory() as directory:
        if options.only != "stall":
            throughput(options, directory)
        if options.only is None:
            print(flush=True)
        if options.only != "throughput":
            stall(options, directory)


if __name__ == "__main__":
    main()
