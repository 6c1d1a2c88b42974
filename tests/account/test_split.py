"""Resident memory by kind, against the kernel, Native Memory Tracking and malloc's own figures."""
import json
import os
import re
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from tempfile import NamedTemporaryFile

import pytest

from support.command import run, without_leak_check
from support.dumps import cores
from support.dumps.corruption import DAMAGES, Image, Patch, assert_dumps_or_refuses
from support.java.jdk import CACHE, MOVING_COLLECTORS, READABLE_COLLECTORS
from support.java.jvm import Jvm
from support.matrix import on_every_jdk, on_every_jdk_under, on_jdks
from support.natives import account, mallinfo, pages_of, resident_by_kind, take
from support.reports import MIB, only, report
from support.system.cgroup import child_cgroup
from support.system.pod import has_spilled
from support.system.steps import delaying

scratch = cores.scratch
QUIET = ["-Xint", "-Xms128m"]


def status_of(jvm, key):
    return 1024 * int(Path(f"/proc/{jvm.pid}/status").read_text().split(f"{key}:")[1].split()[0])


@on_every_jdk_under((*READABLE_COLLECTORS, *MOVING_COLLECTORS))
def test_the_jvms_kinds_are_those_of_native_memory_tracking(start_jvm, programs, collector):
    """In a large heap that is all touched, the collector's tables are several MiB."""
    jvm = start_jvm("Natives", flags=[
        *programs.jdk.collector(collector), "-XX:NativeMemoryTracking=detail", "-Xmx1g", "-Xms384m",
        "-XX:+AlwaysPreTouch"])
    take(jvm, "catalog 2000", "threads 10", "mapped 8", "boxes 10")
    jvm.send("collect")
    jvm.expect("ok")
    tracking = jvm.jcmd("VM.native_memory", "detail")
    jvm.await_rest()
    expected = resident_by_kind(pages_of(jvm.pid), tracking, programs.jdk.version)
    kinds = account(jvm)["kinds"]
    if "ZGC" in collector:  # its heap is a file, and Tracking counts each view of it
        expected["heap"] = 384 * MIB
    assert expected["heap"] > 100 * MIB and min(expected["classes"], expected["code"]) > MIB / 4
    for kind in "heap", "collector", "classes", "code", "stacks":
        assert kinds[kind] == pytest.approx(expected[kind], abs=MIB), (kind, kinds, expected)
    assert kinds["rest"] - 8 * MIB == pytest.approx(0, abs=sum(kinds.values()) / 200), kinds


def assert_malloc_is_what_it_says(start_jvm, launcher=()):
    """To answer through attach, the JVM would take memory. Every 5 s it frees some by itself."""
    jvm = start_jvm("Natives", flags=[*QUIET, "-XX:+DisableAttachMechanism"], launcher=launcher)
    take(jvm, "threads 20", "sessions 50", "pages 4000", "boxes 20", "burst 300", "fast 100000",
         "boxes 1")
    for _ in range(3):
        in_use, free = mallinfo(jvm)
        found = account(jvm)
        if mallinfo(jvm) == (in_use, free):
            break
    assert found["resident"] == sum(found["kinds"].values())
    assert found["resident"] == pytest.approx(status_of(jvm, "VmRSS"), rel=0.01)
    assert found["kinds"]["rest"] < found["resident"] / 100
    assert (found["allocator"], found["faults"], found["kinds"]["malloc_unread"]) == ("glibc", 0, 0)
    assert found["allocated"] == pytest.approx(in_use, rel=0.001)
    assert found["free"] == pytest.approx(free, abs=in_use / 1000) and free > 10 * MIB
    assert only(found["groups"], field="Natives$Page.address")["count"] == 4000
    return jvm


@on_every_jdk
def test_the_kinds_add_up_and_malloc_is_what_it_says(start_jvm):
    assert_malloc_is_what_it_says(start_jvm)


@pytest.mark.fetched
@pytest.mark.needs_root
@on_jdks(21)
@pytest.mark.parametrize("libraries", [
    CACHE.parent / "tools/x86_64-conda-linux-gnu/sysroot/lib64",
    *map(Path, filter(None, os.environ.get("TEST_GLIBCS", "").split(":")))], ids=str)
def test_other_versions_of_glibc(start_jvm, libraries):
    """TEST_GLIBCS adds folders that hold a glibc, separated by colons."""
    loader = libraries / "ld-linux-x86-64.so.2"
    if not loader.exists():
        pytest.skip("needs the glibc that scripts/fetch-tools installs")
    jvm = assert_malloc_is_what_it_says(start_jvm, [
        "unshare", "--mount", "sh", "-c",
        f'mount --bind "$0" /lib64/{loader.name} && LD_LIBRARY_PATH="${{0%/*}}" exec "$@"', loader])
    assert f"{libraries.resolve()}/libc" in Path(f"/proc/{jvm.pid}/maps").read_text()


def test_a_trim_gives_back_what_was_foretold(start_jvm):
    jvm = start_jvm("Natives", flags=QUIET)
    take(jvm, "burst 1000")
    foretold, before = account(jvm)["trimmable"], status_of(jvm, "RssAnon")
    take(jvm, "trim 1")
    assert foretold > 40 * MIB
    assert before - status_of(jvm, "RssAnon") == pytest.approx(foretold, rel=0.03)


@pytest.mark.parametrize("method", ["fork", "freeze"])
def test_pages_that_were_only_read_are_not_resident(start_jvm, method):
    jvm = start_jvm("Natives", flags=QUIET)
    take(jvm, "read 100", "mapped 10")
    blind = ["setpriv", "--bounding-set=-sys_admin"]  # to the frames of pages
    for launcher in [], blind if os.geteuid() == 0 else []:
        result = run("report", "-p", jvm.pid, "--method", method, "--format", "json",
                     launcher=launcher)
        found = json.loads(result.stdout)["memory"]
        assert found["resident"] == pytest.approx(status_of(jvm, "VmRSS"), rel=0.01)
        assert found["kinds"]["rest"] == pytest.approx(10 * MIB, abs=3 * MIB)


@pytest.mark.parametrize("allocator, library", [
    ("jemalloc", "libjemalloc.so.2"), ("tcmalloc", "libtcmalloc_minimal.so.4"),
    ("mimalloc", "libmimalloc.so.2")])
def test_another_allocator_is_named_with_its_total(start_jvm, allocator, library):
    if not list(Path("/usr/lib").glob(f"*/{library}")):
        pytest.skip(f"needs {library}")
    jvm = start_jvm("Natives", flags=QUIET, launcher=["env", f"LD_PRELOAD={library}"])
    before, resident = account(jvm)["kinds"], status_of(jvm, "RssAnon")
    take(jvm, "pages 6000")
    found = report("-p", jvm.pid)
    memory = found["memory"]
    assert (memory["allocator"], memory["no_owners"]) == (allocator, "allocator")
    assert memory["kinds"]["malloc_unread"] - before["malloc_unread"] == pytest.approx(
        status_of(jvm, "RssAnon") - resident, rel=0.02)
    assert memory["kinds"]["classes"] > MIB / 4 and memory["kinds"]["collector"] > MIB / 4
    assert f"({allocator}); the owners are unknown" in found["diagnosis"][0]


def test_a_damaged_chunk_costs_the_rest_of_its_heap_and_no_more(start_jvm):
    jvm = start_jvm("Natives", flags=QUIET)
    take(jvm, "pages 500", "damage 1", "pages 1000", "boxes 10")
    found = account(jvm)
    assert found["faults"] == 1 and found["kinds"]["malloc_unread"] >= 1000 * 20_000
    assert only(found["groups"], field="java.lang.Long.value")["count"] == 10


def test_the_method_jvm_gives_what_proc_shows(start_jvm):
    jvm = start_jvm("Natives", flags=["-Xmx32m"])
    take(jvm, "pages 16000")
    found = report("-p", jvm.pid, "--method", "jvm")
    memory = found["memory"]
    assert (memory["source"], memory["no_owners"]) == ("proc", "method")
    assert memory["kinds"]["unsplit"] == pytest.approx(status_of(jvm, "RssAnon"), rel=0.03)
    assert "are outside the heap; this dump cannot tell" in found["diagnosis"][0]


def test_a_core_gives_what_a_running_jvm_does(programs, scratch):
    with Jvm(programs, scratch, "Natives", **cores.small("-Xint")) as jvm:
        take(jvm, "pages 1000", "forgotten 1000")
        running = account(jvm)
        core = cores.gcore(jvm.pid, scratch)
    run("--core", core, "-o", scratch / "core.hprof").summary()
    found = report(scratch / "core.hprof")["memory"]
    assert (found["source"], found["faults"]) == ("core", 0)
    assert found["allocated"] == pytest.approx(running["allocated"], rel=0.01)
    assert found["kinds"]["stacks"] == pytest.approx(running["kinds"]["stacks"], rel=0.2)
    assert only(found["groups"], field="Natives$Page.address")["count"] == 1000


@pytest.mark.unsanitized
def test_the_figures_add_up_to_the_cgroups(start_jvm):
    fill = ('head -c 30M /dev/zero >"$0" && '
            'exec python3 -c "kept = bytes([1]) * (50 << 20); print(flush=True); input()"')
    with child_cgroup("memory") as cgroup, start_jvm(
            "Natives", flags=QUIET, launcher=cgroup.launcher) as jvm, NamedTemporaryFile(
            dir="/dev/shm") as file, Popen([*cgroup.launcher, "sh", "-c", fill, file.name],
                                           stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as other:
        cgroup.limit_memory(1000 * MIB)
        other.stdout.readline()
        take(jvm, "pages 1000")
        expected = cgroup.unreclaimable()
        found = account(jvm)["cgroup"]
    assert found["charged"] == pytest.approx(expected, rel=0.03)
    assert found["tmpfs"] == pytest.approx(30 * MIB, abs=MIB)
    assert 50 * MIB < found["other_processes"] < 65 * MIB


def test_threads_that_are_inside_malloc_cost_no_dump_and_invent_no_memory(start_jvm, rounds):
    jvm = start_jvm("Natives")
    take(jvm, "pages 1000")
    jvm.is_idle = False
    take(jvm, "churners 3")
    for _ in range(rounds):
        found = account(jvm)
        assert found["resident"] == pytest.approx(status_of(jvm, "VmRSS"), rel=0.15)
        assert found["kinds"]["rest"] < 3 * MIB
        assert only(found["groups"], field="Natives$Page.address")["count"] == 1000


def test_pages_that_a_fork_has_moved_to_disk_still_count(start_jvm, tmp_path):
    """A worker first opens the fork's maps. While that takes long, the blocks' headers move."""
    path = tmp_path / "out"
    strace = delaying("openat", "delay_enter=500ms:when=1")
    with child_cgroup("memory") as cgroup, start_jvm(
            "Natives", flags=QUIET, launcher=cgroup.launcher) as jvm:
        take(jvm, "pages 1500", "mapped 100")
        jvm.is_idle = False
        take(jvm, "scribblers 1")
        expected = account(jvm)["kinds"]
        cgroup.leave_spare(80 * MIB)
        result = run("-v", "-p", jvm.pid, "-o", path, "-z", 1, "--method", "fork", launcher=strace,
                     env=without_leak_check())
    assert result.status == 0 and has_spilled(result), result.stderr
    found = report(path)["memory"]
    for kind, size in expected.items():
        assert found["kinds"][kind] == pytest.approx(size, abs=MIB), (found, expected)
    assert only(found["groups"], field="Natives$Page.address")["count"] == 1500


def test_a_part_of_malloc_that_cannot_be_read_is_not_called_small(start_jvm):
    jvm = start_jvm("Natives", flags=QUIET)
    take(jvm, "damage 1", "pages 2000", "boxes 3")
    found = account(jvm, "--method", "freeze")
    assert found["kinds"]["malloc_used"] < found["resident"] / 10 and found["faults"] == 1
    assert only(found["groups"], field="java.lang.Long.value")["count"] == 3


def test_damaged_malloc_costs_no_dump(programs, scratch, chance, rounds):
    """The damage is to blocks that are the program's own, so the JVM itself can still be read."""
    with Jvm(programs, scratch, "Natives", **cores.small("-Xint")) as jvm:
        take(jvm, "pages 200", "list 3000", "fast 3000", "burst 20", "codecs 50", "boxes 3")
        jvm.send("addresses")
        places = [int(each) for each in jvm.read_line().split()]
        core = cores.gcore(jvm.pid, scratch)
        libc = int(re.search(r"(\w+)-\w+ rw.*libc.so",
                             Path(f"/proc/{jvm.pid}/maps").read_text())[1], 16)
    with Image(core) as image:
        words = [place + offset for place in places for offset in (-16, -8, 0, 8)]
        variables = [at for at in range(libc, libc + 8192, 8) if image.number(at)]
        for _ in range(3 * rounds):
            damage, among = chance.choice(DAMAGES), chance.choice([words, variables])
            patches = [Patch(*damage(image, chance, place, place - 16, among), damage.__name__)
                       for place in chance.sample(among, round(2 ** chance.uniform(0, 7)))]
            with image.patched(patches):
                assert assert_dumps_or_refuses(core).status == 0, patches
