#!/usr/bin/python3
"""Times `heapdump report` and VisualVM's heap library on one dump.

heapdump reads it plain and as chunked gzip, and is timed from its start to its end. The library
cannot read gzip. It is timed from opening the plain file until it has the biggest objects by
retained size, without the cache of an earlier run. All files are in the page cache.
The other rows are for `--waste`, `diff`, `inspect`, `query`, the saved index, and a cgroup with
half the memory, which needs root.
"""
import argparse
import gzip
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Timer

import harness
from harness import MIB, Command, Cost, positive, spread
from pod import new_pod

LIBRARY = Path("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar")
TARGET_RATIO, TARGET_BYTES = 5, 28
QUERIES = {
    "grouping a million objects by a text":
        "SELECT count(*) FROM (SELECT query FROM (SELECT query FROM Visit LIMIT 1e6) GROUP BY 1)",
    "joining a million objects by a reference":
        "SELECT sum(cents * quantity) FROM (SELECT product, quantity FROM CartItem LIMIT 1e6) "
        "JOIN Product ON _id = product",
}
QUESTIONS = ["java.lang.String", "byte[]", "java.lang.System.props"]


@dataclass
class Dump:
    plain: Path
    compressed: Path
    objects: int


@dataclass
class PeerTime:
    seconds: float
    finished: bool

    def text(self, divisor: float = 1) -> str:
        return f"{'' if self.finished else 'at least '}{self.seconds / divisor:.2f}"


def program(options: argparse.Namespace, directory: Path) -> Command:
    if options.shape == "shop":
        return harness.shop_command(options.jdk, directory, options.mib, options.flags)
    flags = [f"-Xmx{options.nodes * 48 // MIB + 32}m", *options.flags]
    return [*harness.java_command(options.jdk, directory, "Chain", flags), str(options.nodes)]


def take_dump(options: argparse.Namespace, directory: Path) -> Dump:
    plain, compressed = directory / "dump.hprof", directory / "dump.hprof.gz"
    summary = directory / "summary.json"
    with harness.running(program(options, directory)) as jvm:
        harness.output_of([options.heapdump, "-p", str(jvm.process.pid), "-z", "6",
                           "-o", compressed, "--json", summary])
    with gzip.open(compressed) as source, plain.open("wb") as destination:
        shutil.copyfileobj(source, destination, MIB)
    os.sync()  # or writing them out would compete with the first runs
    return Dump(plain, compressed, json.loads(summary.read_text())["jvms"][0]["dump"]["objects"])


def time_peer(options: argparse.Namespace, directory: Path, dump: Dump) -> PeerTime:
    # Its tables are in mapped files, so this is far more than it fills.
    flags = [f"-Xmx{dump.objects * 256 // MIB + 256}m"]
    command = harness.java_command(options.jdk, directory, "Biggest", flags, [options.library])
    with harness.running([*command, dump.plain]) as peer:
        assert peer.process.stdout
        started = time.monotonic()
        deadline = Timer(options.peer_timeout, peer.process.terminate)
        deadline.daemon = True
        deadline.start()
        finished = peer.process.stdout.readline() == "done\n"
        seconds = time.monotonic() - started
        deadline.cancel()
    if not finished and seconds < options.peer_timeout:
        sys.exit("VisualVM's library failed")
    return PeerTime(seconds if finished else options.peer_timeout, finished)


def cost_within(limit: int, command: Command) -> Cost:
    with new_pod() as pod:
        pod.limit(limit)
        return harness.cost_of([*pod.launcher, *command])


def slowest_answer(options: argparse.Namespace, dump: Dump) -> float:
    """The first question waits for the heap to be loaded, so it does not count."""
    command = [options.heapdump, "inspect", dump.compressed, "--format", "json"]
    found = json.loads(harness.output_of([options.heapdump, "report", dump.compressed,
                                          "--format", "json"]))
    questions = [*QUESTIONS, found["classes"][0]["name"],
                 *(suspect["id"] for suspect in found["suspects"])]
    times = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as inspect:
        assert inspect.stdout
        for question in ["java.lang.Thread", *questions]:
            started = time.monotonic()
            print(question, file=inspect.stdin, flush=True)
            if not inspect.stdout.readline():
                sys.exit("inspect has ended")
            times.append(time.monotonic() - started)
    return max(times[1:])


def costs_with_index(options: argparse.Namespace, dump: Dump) -> dict[str, Cost]:
    """Each command is a process of its own."""
    inspect: Command = [options.heapdump, "inspect", "-q", dump.compressed,
                        "Shop.catalogue[50]" if options.shape == "shop" else "System.props"]
    commands: dict[str, Command] = {
        "… `inspect` of one object, with `--no-index`": [*inspect, "--no-index"],
        "… the same, as it writes the index": inspect,
        "… the same, with the index": inspect,
        "… `report` with the index": [options.heapdump, "report", dump.compressed]}
    for name, sql in QUERIES.items() if options.shape == "shop" else ():
        commands[f"… `query` with the index, {name}"] = [options.heapdump, "query",
                                                         dump.compressed, sql]
    os.environ["HEAPDUMP_INDEX_LIMIT"] = "1T"
    costs = {name: harness.cost_of(command) for name, command in commands.items()}
    shutil.rmtree(dump.compressed.parent / "heapdump", ignore_errors=True)
    os.environ["HEAPDUMP_INDEX_LIMIT"] = "0"
    return costs


def row(name: str, costs: list[Cost], objects: int, peer: PeerTime | None) -> list[str]:
    seconds = [cost.seconds for cost in costs]
    peak = max(cost.peak_bytes for cost in costs)
    return [name, spread(seconds), peer.text(statistics.median(seconds)) if peer else "",
            f"{peak / MIB:.0f}", f"{peak / objects:.1f}"]


def parse_options() -> argparse.Namespace:
    parser = harness.option_parser(__doc__)
    parser.add_argument("--shape", choices=["shop", "list"], default="shop",
                        help="a web shop's heap (default), or one linked list")
    parser.add_argument("--mib", type=positive(int), default=1024,
                        help="of the shop (default: 1024)")
    parser.add_argument("--nodes", type=positive(int), default=10_000_000,
                        help="of the list (default: 10 million)")
    parser.add_argument("--runs", type=positive(int), default=3,
                        help="of heapdump (default: 3); the library runs once")
    parser.add_argument("--library", type=Path, default=LIBRARY, help="VisualVM's heap jar")
    parser.add_argument("--peer-timeout", type=positive(float), default=1200, metavar="SECONDS",
                        help="stop the library then, and give a lower bound (default: 1200)")
    parser.add_argument("--no-peer", action="store_true", help="time only heapdump")
    options = harness.parse(parser)
    if not options.no_peer and not options.library.is_file():
        parser.error(f"{options.library} is missing: install visualvm, or pass --library or "
                     "--no-peer")
    return options


def main() -> None:
    options = parse_options()
    with harness.scratch_directory() as directory:
        os.environ.update(XDG_CACHE_HOME=str(directory), HEAPDUMP_INDEX_LIMIT="0")
        dump = take_dump(options, directory)
        report: Command = [options.heapdump, "report", dump.compressed]
        commands: dict[str, Command] = {
            "plain": [options.heapdump, "report", dump.plain],
            "chunked gzip": report,
            "… with `-j 1`": [*report, "-j", "1"],
            "… with `--waste`": [*report, "--waste"],
            "… `diff` with itself": [options.heapdump, "diff", dump.compressed, dump.compressed]}
        print(f"{options.shape}, {dump.objects:,} objects, "
              f"{dump.plain.stat().st_size / MIB:.0f} MiB plain, "
              f"{dump.compressed.stat().st_size / MIB:.0f} MiB compressed, "
              f"{harness.cpu_count()} CPUs, median of {options.runs}\n", flush=True)
        costs: dict[str, list[Cost]] = {name: [] for name in commands}
        for _ in range(options.runs):
            for name, command in commands.items():
                costs[name].append(harness.cost_of(command))
        half = max(costs["chunked gzip"][0].peak_bytes // 2, 64 * MIB)
        if os.geteuid() == 0:
            costs[f"… in a cgroup of {half // MIB} MiB"] = [cost_within(half, report)
                                                            for _ in range(options.runs)]
        answer_seconds = slowest_answer(options, dump)
        for _ in range(options.runs):
            for name, cost in costs_with_index(options, dump).items():
                costs.setdefault(name, []).append(cost)
        peer = None if options.no_peer else time_peer(options, directory, dump)

    rows = [row(name, each, dump.objects, None if "…" in name else peer)
            for name, each in costs.items()]
    rows.append(["… the slowest answer of `inspect`", f"{answer_seconds:.2f}", "", "", ""])
    if peer:
        rows.append(["VisualVM, plain", peer.text(), "", "", ""])
    if options.shape == "shop":
        rows.append(["target at 1 GiB", "", f"{TARGET_RATIO} or more", "",
                     f"{TARGET_BYTES} or fewer"])
    harness.print_table(["wall time, s", "VisualVM / heapdump", "peak memory, MiB",
                         "bytes per object"], rows)


if __name__ == "__main__":
    main()
