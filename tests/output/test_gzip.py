"""The compressed stream, and the workers that make it."""
import os
import zlib

import pytest

from support.command import METHODS, dump, run, stream, without_leak_check
from support.dumps import compare, hprof
from support.dumps.members import assert_chunked
from support.system import procfs
from support.system.cgroup import child_cgroup

MIB = 1 << 20


def compressed(jvm, *arguments):
    result = run("-p", jvm.pid, "-o", "-", *arguments)
    result.summary()
    return result.stdout


def count_workers(jvm, *arguments, **options):
    with stream(jvm, *arguments, **options) as running:
        running.read_output(8 * MIB)
        return len(procfs.threads(running.pid)) - 1  # the main thread only keeps watch


@pytest.mark.parametrize("level", range(1, 10))
def test_members_follow_the_rules_of_chunked_readers(sample, level):
    data = compressed(sample, "-z", level)
    assert_chunked(data)
    assert len(hprof.parse(data).instances("Sample$Link")) == 20000


def test_every_level_compresses_and_the_highest_most(sample):
    def size_after_first_member(level):
        """That one has the time of the dump."""
        inflater = zlib.decompressobj(wbits=31)
        inflater.decompress(compressed(sample, "-z", level))
        return len(inflater.unused_data)

    plain = len(compressed(sample, "-z", 0)) - MIB
    fast, quick, usual, best = map(size_after_first_member, (1, 5, 6, 9))
    assert plain > fast > best and plain > quick >= usual > best
    if b"(zlib)" in run("-V").stdout:
        assert fast > quick
    else:
        assert fast == quick


@pytest.mark.parametrize("level", [1, 2, 3, 6])
def test_the_file_is_no_larger_than_the_jdks(start_jvm, tmp_path, level):
    jvm = start_jvm("Sample")
    jvm.jcmd("GC.heap_dump", f"-gz={level}", tmp_path / "own.hprof.gz")
    assert len(compressed(jvm, "-z", level)) <= (tmp_path / "own.hprof.gz").stat().st_size


@pytest.mark.parametrize("size", [20_000, 3 * MIB])
def test_nor_is_that_of_a_heap_of_texts(start_jvm, tmp_path, size):
    jvm = start_jvm("Pages", size)
    jvm.jcmd("GC.heap_dump", "-gz=6", tmp_path / "own.hprof.gz")
    theirs = (tmp_path / "own.hprof.gz").stat().st_size
    assert len(compressed(jvm, "-z", 6)) <= theirs < len(compressed(jvm, "-z", 5))


@pytest.mark.parametrize("jobs", [2, 7, 256])
def test_the_number_of_jobs_does_not_change_the_objects(sample, jobs):
    dump(sample, "fork")  # the first dump starts a thread in the JVM
    alone, together = dump(sample, "fork", "-j", 1), dump(sample, "fork", "-j", jobs)
    assert compare.differences(alone, together) == []


@pytest.mark.parametrize("method", METHODS)
def test_it_works_when_no_thread_can_be_started(sample, confine, method):
    heap = dump(sample, method, "-j", 4, launcher=[confine, "no-threads"], env=without_leak_check())
    heap.assert_closed()
    assert len(heap.instances("Sample$Link")) == 20000


def test_jobs_sets_the_number_of_workers(ballast):
    assert count_workers(ballast, "-j", 5) == 5


def test_default_jobs_follow_the_cpu_affinity(ballast):
    one_cpu = {min(os.sched_getaffinity(0))}
    assert count_workers(ballast, preexec_fn=lambda: os.sched_setaffinity(0, one_cpu)) == 1


@pytest.mark.parametrize("cpus", [1, 2])
def test_default_jobs_follow_the_cgroup_quota(ballast, cpus):
    if len(os.sched_getaffinity(0)) < 2:
        pytest.skip("a quota shows only with two CPUs or more")
    with child_cgroup("cpu") as cgroup:
        cgroup.limit_cpus(cpus)
        assert count_workers(ballast, launcher=cgroup.launcher) == cpus
