"""Each cell of the table in docs/support.md, on a real JVM."""
import re
import subprocess
from itertools import product

import pytest

from support.command import run
from support.dumps import hprof
from support.java.jdk import ALL_COLLECTORS, VERSIONS
from support.matrix import on_jdks_with
from support.paths import PROJECT
from support.system.protection import zgc_method

ABSENT = "–"


@pytest.fixture(scope="module")
def table():
    """By (version, collector in lower case), without footnote marks."""
    rows = [[cell.strip(" `*") for cell in line.strip("|").split("|")]
            for line in (PROJECT / "docs/support.md").read_text().splitlines()
            if line.startswith("|")]
    [header] = [row for row in rows if row[:2] == ["JDK", "Serial"]]
    return {(int(row[0]), collector.lower()): re.match(f"[a-z]*{ABSENT}?", cell)[0]
            for row in rows if row[0].isdecimal()
            for collector, cell in zip(header[1:], row[1:], strict=True)}


def test_it_has_the_cells_that_are_tested_and_no_others(table):
    assert {cell: text != ABSENT for cell, text in table.items()} == {
        (version, name.lower()): version in collector.versions
        for version in VERSIONS for name, collector in ALL_COLLECTORS.items()}


def assert_whole(heap):
    assert len(heap.instances("Sample$Link")) == 20_000
    assert set(heap.instances("Sample$Link")) <= heap.reachable
    [sleeping] = [serial for serial in heap.threads if heap.thread_name(serial) == "sleeping"]
    arguments = {root.id for root in heap.roots
                 if (root.kind, root.thread) == ("java-frame", sleeping)
                 and root.id and heap.type_name(root.id) == "[I"}
    assert {heap.values(each)[0] for each in arguments} == set(range(1, 1101))


@on_jdks_with("collector", list(product(VERSIONS, ALL_COLLECTORS)))
def test_a_cell(table, programs, start_jvm, collector):
    promised = table[programs.jdk.version, collector.lower()]
    flags = programs.jdk.collector(collector)
    if promised == ABSENT:
        ended = subprocess.run([programs.jdk.tool("java"), *flags, "-version"], text=True,
                               capture_output=True)
        assert ended.returncode != 0 and flags[-1].removeprefix("-XX:+") in ended.stderr
        return
    jvm = start_jvm("Sample", flags=flags)
    result = run("-p", jvm.pid, "-z", 1, "-o", "-")
    assert result.summary()["method"].split()[0] == promised.replace("protect", zgc_method())
    heap = hprof.parse(result.stdout)
    assert_whole(heap)
    if promised != "jvm":
        heap.assert_closed()
    jvm.assert_unharmed()
