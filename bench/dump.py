#!/usr/bin/python3
"""Dumps running JVMs with heapdump and with `jcmd GC.heap_dump -all`, in turns.

Prints a Markdown table for each shape, and progress on standard error. The stall is the longest
gap between two requests of the application's own thread. Peak memory is heapdump's resident set:
the JVM's growth is not in it. Files go to TMPDIR.
"""
import argparse
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import harness
import subject
from harness import positive, spread
from subject import Dump, Subject

COLLECTORS = {"g1": "-XX:+UseG1GC", "parallel": "-XX:+UseParallelGC", "serial": "-XX:+UseSerialGC",
              "shenandoah": "-XX:+UseShenandoahGC", "zgc": "-XX:+UseZGC"}
LEVELS = {"z6": 6, "z1": 1, "z0": 0}
CASES = [*LEVELS, "freeze", "stall", "workers", "jvm"]
SPEEDUP_GOALS = {("shop", 6): 16, ("shop", 1): 6, ("shop", 0): 3.5, ("arrays", 6): 8,
                 ("list", 6): 6}
HEADINGS = ["JVM", "heapdump", "against", "its figure", "ratio", "goal"]

Figure = Callable[[Dump], float]
Row = list[str]


@dataclass
class Results:
    """Of one shape on one JDK."""
    jdk: str
    heap_mib: float
    reading_seconds: float
    ours: dict[str, list[Dump]] = field(default_factory=dict)  # by variant
    jcmd: dict[int, list[Dump]] = field(default_factory=dict)  # by level
    forks: dict[int, list[tuple[Dump, float]]] = field(default_factory=dict)  # by parked threads
    serial_shares: list[float] = field(default_factory=list)


def variants(cases: list[str]) -> Iterator[tuple[str, list[str], int | None]]:
    """Each one's name, heapdump's arguments, and the level of the jcmd that it is compared with."""
    for case, level in LEVELS.items():
        if case in cases:
            yield case, ["-z", str(level)], level
    if "freeze" in cases:
        yield "freeze", ["-z", "6", "--method", "freeze"], 0
    if "jvm" in cases:
        yield "default", ["-z", "6"], None
        yield "jvm", ["-z", "6", "--method", "jvm"], None
    if "workers" in cases:
        for jobs in ("1", "2"):
            yield f"j{jobs}", ["-z", "6", "-j", jobs], None


def serial_share(options: argparse.Namespace, jvm: Subject) -> float:
    """In percent, and at most that: all the time for which one of two workers does not run."""
    cost = harness.cost_of([options.heapdump, "-q", "-p", jvm.pid, "-j", "2", "-o", os.devnull])
    return 100 * (2 * cost.seconds - cost.cpu_seconds) / cost.cpu_seconds


def measure(options: argparse.Namespace, jvm: Subject, jdk: Path) -> Results:
    results = Results(subject.jdk_name(jdk), jvm.heap_mib, jvm.time_reading())
    for run in range(max(options.runs, options.peer_runs)):
        for name, arguments, level in variants(options.case):
            if run < options.runs:
                dump = jvm.dump_with_heapdump(options.heapdump, arguments)
                results.ours.setdefault(name, []).append(dump)
            if level is not None and run < options.peer_runs:
                theirs = results.jcmd.setdefault(level, [])
                if len(theirs) == run:
                    theirs.append(jvm.dump_with_jcmd(level))
    if "workers" in options.case:
        results.serial_shares = [serial_share(options, jvm) for _ in range(options.runs)]
    if "stall" in options.case:
        # Last, since the threads stay.
        for threads in sorted({0, options.threads}):
            jvm.ask(f"park {threads} {options.frames}")
            subject.progress(f"  with {threads} parked threads")
            results.forks[threads] = [
                (jvm.dump_with_heapdump(options.heapdump, ["-z", "6", "--method", "fork"]),
                 jvm.bare_fork_ms()) for _ in range(options.runs)]
    return results


def wall(dump: Dump) -> float:
    return dump.seconds


def stall(dump: Dump) -> float:
    return dump.stall_ms


def size(dump: Dump) -> float:
    return dump.file_mib


def figures(values: list[float]) -> str:
    return spread(values) if len(values) > 1 else f"{values[0]:.2f}"


def compared(name: str, jvm: Results, ours: list[float], against: str, theirs: list[float],
             goal: float | None = None, at_most: bool = False) -> Row:
    """The ratio is theirs to ours, or ours to theirs where the goal is an upper bound."""
    if not theirs:
        return [name, jvm.jdk, figures(ours), "", "", "", ""]
    ratio = median(ours) / median(theirs) if at_most else median(theirs) / median(ours)
    verdict = ""
    if goal:
        met = ratio <= goal if at_most else ratio >= goal
        verdict = f"{'≤' if at_most else '≥'} {goal:g}: {'met' if met else '**missed**'}"
    return [name, jvm.jdk, figures(ours), against, figures(theirs), f"{ratio:.2f}", verdict]


def against_jcmd(name: str, jvm: Results, variant: str, level: int, figure: Figure,
                 goal: float | None = None, at_most: bool = False) -> Row:
    return compared(name, jvm, [*map(figure, jvm.ours[variant])],
                    f"jcmd -gz={level}" if level else "plain jcmd",
                    [*map(figure, jvm.jcmd.get(level, []))], goal, at_most)


def hardest_peers(jvms: list[Results], level: int, figure: Figure) -> list[Results]:
    """The JVM whose jcmd did best, or all if jcmd did not run."""
    if level not in jvms[0].jcmd:
        return jvms
    return [min(jvms, key=lambda jvm: median(map(figure, jvm.jcmd[level])))]


def level_rows(jvm: Results, case: str, shape: str) -> Iterator[Row]:
    level, dumps, is_shop = LEVELS[case], jvm.ours[case], shape == "shop"
    name = f"`-z {level}` by {' and '.join(sorted({dump.method for dump in dumps}))}"
    speedup = SPEEDUP_GOALS.get((shape, level))
    yield against_jcmd(f"{name}: wall time, s", jvm, case, level, wall, speedup)
    yield compared("… for each GiB in use, s", jvm,
                   [dump.seconds * 1024 / jvm.heap_mib for dump in dumps], "", [])
    yield against_jcmd("… longest stall, ms", jvm, case, level, stall)
    yield against_jcmd("… file, MiB", jvm, case, level, size, 1 if level else None, at_most=True)
    yield compared("… peak memory, MiB", jvm, [dump.peak_mib for dump in dumps],
                   "64 MiB + 4% of the heap", [64 + 0.04 * jvm.heap_mib], 1 if is_shop else None,
                   at_most=True)


def rows(cases: list[str], jvms: list[Results], shape: str) -> Iterator[Row]:
    is_shop = shape == "shop"
    for jvm in jvms:
        yield compared("the limit: reading the used heap once, s", jvm, [jvm.reading_seconds], "",
                       [])
    for case, level in LEVELS.items():
        if case in cases:
            for jvm in hardest_peers(jvms, level, wall):
                yield from level_rows(jvm, case, shape)
    if "freeze" in cases:
        for jvm in hardest_peers(jvms, 0, stall):
            yield against_jcmd("`-z 6` by freeze: longest stall, ms", jvm, "freeze", 0, stall,
                               1 if is_shop else None, at_most=True)
    for jvm in jvms:
        for threads, pairs in jvm.forks.items():
            yield compared(f"`-z 6` by fork, {threads} parked threads: longest stall, ms", jvm,
                           [dump.stall_ms for dump, _ in pairs], "a bare fork",
                           [bare for _, bare in pairs], 1.5 if is_shop else None, at_most=True)
    if "jvm" in cases:
        for jvm in jvms:
            ours, theirs = jvm.ours["default"], jvm.ours["jvm"]
            for name, figure, goal in ("longest stall, ms", stall, 4), ("wall time, s", wall, None):
                yield compared(f"`-z 6` by {ours[0].method}: {name}", jvm, [*map(figure, ours)],
                               "`--method jvm`", [*map(figure, theirs)], goal)
            yield compared("`--method jvm`: after the JVM's part, s for each GiB", jvm,
                           [(dump.seconds - dump.paused_ms / 1000) * 1024 / jvm.heap_mib
                            for dump in theirs], "the goal", [4], 1, at_most=True)
            yield against_jcmd("… file, MiB", jvm, "jvm", 6, size, 1, at_most=True)
    if "workers" in cases:
        for jvm in jvms:
            yield compared("`-z 6 -j 2`: wall time, s", jvm, [*map(wall, jvm.ours["j2"])], "`-j 1`",
                           [*map(wall, jvm.ours["j1"])], 1.8 if is_shop else None)
            yield compared("… serial share of its CPU time, %", jvm, jvm.serial_shares, "the goal",
                           [5], 1 if is_shop else None, at_most=True)


def report(options: argparse.Namespace, shape: str, jvms: list[Results]) -> None:
    heaps = ", ".join(f"{jvm.heap_mib:.0f} MiB in use on {jvm.jdk}" for jvm in jvms)
    print(f"\n## {shape}\n\n{heaps}\n")
    harness.print_table(HEADINGS, rows(options.case, jvms, shape))
    print(flush=True)


def print_method(options: argparse.Namespace) -> None:
    print(f"Collector {options.collector}, {harness.cpu_count()} CPUs. Medians and ranges of "
          f"{options.runs} runs of heapdump and {options.peer_runs} of jcmd.")
    if options.peer_runs:
        print("A row against jcmd is from the JVM whose jcmd did best, with -parallel at the CPU\n"
              "count where it has that. Both write to one directory, and each file is removed at\n"
              "once. heapdump's time includes fdatasync; jcmd does not sync.")
    print("A ratio with an upper bound is heapdump's figure over the other; any other is the "
          "reverse.", flush=True)


def parse_options() -> argparse.Namespace:
    common = harness.option_parser(None)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    default_jdks = [*Path("/usr/lib/jvm").glob("java-17-openjdk-*")][:1] or [
        common.get_default("jdk")]
    default_jdks.append(cache / "heapdump/jdks/25/lib/jvm")

    parser = argparse.ArgumentParser(description=__doc__, parents=[common],
                                     conflict_handler="resolve")
    parser.add_argument("--jdk", type=Path, action="append", help="11 or later; may be repeated "
                        "(default: the system's 17, and the 25 of scripts/fetch-jdks)")
    parser.add_argument("--shape", choices=subject.SHAPES, action="extend", nargs="+",
                        help="default: shop")
    parser.add_argument("--case", choices=CASES, action="extend", nargs="+", help="default: all")
    parser.add_argument("--collector", choices=COLLECTORS, default="g1")
    parser.add_argument("--mib", type=positive(int), default=1024,
                        help="live heap; a list has 20 million nodes for each 1024 (default: 1024)")
    parser.add_argument("--threads", type=int, default=2000,
                        help="measure the stall again with so many parked (default: 2000)")
    parser.add_argument("--frames", type=positive(int), default=1,
                        help="on the stack of each of those (default: 1)")
    parser.add_argument("--runs", type=positive(int), default=3, help="of heapdump (default: 3)")
    parser.add_argument("--peer-runs", type=positive(int), default=1, help="of jcmd (default: 1)")
    parser.add_argument("--no-peer", dest="peer_runs", action="store_const", const=0,
                        help="run heapdump alone")
    options = harness.parse(parser)
    options.jdk = options.jdk or default_jdks
    options.shape = options.shape or ["shop"]
    options.case = options.case or [case for case in CASES
                                    if case != "stall" or options.collector != "zgc"]

    for jdk in options.jdk:
        if not (jdk / "bin/jcmd").is_file():
            parser.error(f"{jdk} is no JDK: run scripts/fetch-jdks, or pass --jdk")
    if "h2" in options.shape and not subject.H2_JAR.is_file():
        parser.error(f"{subject.H2_JAR} is missing: install libh2-java")
    if options.threads < 0:
        parser.error("--threads cannot be negative")
    return options


def main() -> None:
    options = parse_options()
    flags = [COLLECTORS[options.collector], *options.flags]
    print_method(options)
    with harness.scratch_directory() as directory:
        subject.compile_programs(options.jdk[0], directory)
        for shape in options.shape:
            jvms = []
            for jdk in options.jdk:
                with subject.running(jdk, directory, shape, options.mib, flags) as jvm:
                    jvms.append(measure(options, jvm, jdk))
            report(options, shape, jvms)


if __name__ == "__main__":
    main()
