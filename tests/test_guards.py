"""Where a fork could harm the JVM, heapdump freezes it instead, and says why."""
import os
import re
import subprocess
import sys

import pytest

from support import hprof, procfs
from support.cgroup import child_cgroup
from support.command import FAILED, Result, run, without_leak_check
from support.heap import Heap
from support.instant import assert_whole
from support.paths import TESTS
from support.soak import BUSY

MIB = 1 << 20
FREEZE_FOR_SECCOMP = r"freeze \(.*seccomp.*\)"


def method_used(jvm, check=Heap.assert_closed, **options):
    result = run("-p", jvm.pid, "-z", 0, "-o", "-", **options)
    method = result.summary()["method"]
    check(hprof.parse(result.stdout))
    jvm.assert_unharmed()
    return method


def assert_fork_is_refused(jvm, directory, cause):
    run("-p", jvm.pid, "--method", "fork", "-o", directory / "out").assert_error(FAILED, cause)
    assert os.listdir(directory) == []
    jvm.assert_unharmed()


def test_fork_needs_room_for_a_copy_of_the_heap(start_jvm, tmp_path):
    with child_cgroup("memory") as cgroup, start_jvm("Ballast", 128,
                                                     launcher=cgroup.launcher) as jvm:
        cgroup.limit_memory(cgroup.memory_used() + 2048 * MIB)
        assert method_used(jvm) == "fork"
        cgroup.limit_memory(cgroup.memory_used() + 48 * MIB)
        assert re.fullmatch(r"freeze \(.*memory.*\)", method_used(jvm))
        assert_fork_is_refused(jvm, tmp_path, "memory")


@pytest.mark.soak(share=0.01, usually=1)
@pytest.mark.parametrize("spare_tasks", [0, 1])
def test_fork_needs_two_spare_tasks(start_jvm, spare_tasks, rounds, tally):
    # These flags keep the JVM's own number of threads constant.
    flags = ["-Xint", "-XX:+UseSerialGC", "-XX:+StartAttachListener"]
    with child_cgroup("pids") as cgroup, start_jvm("Busy", "in-place", flags=flags,
                                                   launcher=cgroup.launcher) as jvm:
        cgroup.limit_tasks(len(procfs.threads(jvm.pid)) + spare_tasks)
        for _ in range(rounds):
            assert re.fullmatch(r"freeze \(.+\)", method_used(jvm, assert_whole))
            tally["no spare tasks: no fork is tried"] += 1
        cgroup.limit_tasks("max")
        jvm.assert_finishes()


@pytest.mark.soak(share=0.015, usually=1)
@pytest.mark.parametrize("policy", ["kill-on-fork", "trap-on-fork", "fail-fork"])
def test_a_filter_that_forbids_fork_means_freeze(start_jvm, confine, tmp_path, policy, rounds,
                                                 tally):
    jvm = start_jvm(*BUSY, launcher=[confine, policy])
    for _ in range(rounds):
        assert re.fullmatch(FREEZE_FOR_SECCOMP, method_used(jvm, assert_whole))
        assert_fork_is_refused(jvm, tmp_path, "seccomp")
        tally[f"seccomp: {policy}"] += 1
    jvm.assert_finishes()


def test_every_filter_of_several_counts(start_jvm, confine):
    jvm = start_jvm("Ballast", 1, launcher=[confine, "kill-on-fork", confine, "allow-all"])
    assert re.fullmatch(FREEZE_FOR_SECCOMP, method_used(jvm))


@pytest.mark.needs_root
def test_root_reads_a_harmless_filter_and_forks(start_jvm, confine):
    if procfs.status("self")["Seccomp"] != "0":
        pytest.skip("only a process without a filter may read another's")
    assert method_used(start_jvm("Ballast", 1, launcher=[confine, "allow-all"])) == "fork"


def test_our_own_filter_says_nothing_about_an_unrelated_one(start_jvm, confine):
    jvm = start_jvm("Ballast", 1, launcher=[confine, "kill-on-fork"])
    assert re.fullmatch(FREEZE_FOR_SECCOMP, method_used(jvm, launcher=[confine, "allow-all"]))


@pytest.mark.parametrize("policy, method", [
    ("allow-all", "fork"), ("kill-on-silent-fork", FREEZE_FOR_SECCOMP)])
def test_an_inherited_filter_is_tried_out_first(programs, confine, tmp_path, policy, method):
    path = tmp_path / "out.hprof"
    ended = subprocess.run(
        [confine, policy, sys.executable, "-m", "support.siblings", programs.jdk.home,
         programs.directory, path], cwd=TESTS, env=without_leak_check(), capture_output=True)
    summary = Result(ended.returncode, ended.stdout, ended.stderr.decode()).summary()
    assert re.fullmatch(method, summary["method"])
    hprof.read(path).assert_closed()
