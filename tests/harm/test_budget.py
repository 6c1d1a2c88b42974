"""With no room for a second copy of the heap, a fork keeps within the memory that is spare."""
import json
import os
import re
import resource
import signal
import sys

import pytest

from support.command import FAILED, run, stream, without_disk, without_leak_check
from support.dumps import hprof
from support.dumps.heap import Heap
from support.dumps.instant import assert_blocks_are_whole, assert_pages_are_whole
from support.java.jvm import NOBODY
from support.listing import listed
from support.matrix import on_jdks_with
from support.paths import TESTS
from support.soak import checked
from support.system import procfs
from support.system.cgroup import child_cgroup
from support.system.pod import FULL_SIZE, MIB, has_spilled, pod
from support.system.steps import delaying

STARTED_AGAIN = r"freeze \(.*fork.*\)"


def said(result):
    """The JSON's entry of a whole dump."""
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)["jvms"][0]


@on_jdks_with("collector", [(8, "cms"), (11, "serial"), (17, "g1"), (21, "parallel"), (25, "g1")])
def test_a_heap_that_is_all_rewritten_is_dumped_whole(programs, start_jvm, tmp_path, collector):
    path, flags = tmp_path / "out", [*programs.jdk.collector(collector), "-Xmn128m"]
    with pod(start_jvm, "Rewriting", 256, 0, spare_mib=256, flags=flags) as (jvm, cgroup):
        result = run("-v", "-p", jvm.pid, "-o", path, "-z", 0, "--json", "-",
                     launcher=cgroup.launcher)
        entry = said(result)
        assert (entry["method"], has_spilled(result)) == ("fork", True), result.stderr
        dump = entry["dump"]
        assert 0 < dump["extra_memory"] < 256 * MIB
        assert dump["longest_pause_ms"] <= dump["pause_ms"] <= dump["holds"] * (
            dump["longest_pause_ms"] + 0.1)
        checked(jvm, path, assert_pages_are_whole)


def test_pages_are_moved_while_several_workers_read_them(start_jvm, tmp_path):
    """From outside the cgroup, so that a sanitizer may take what it needs."""
    path = tmp_path / "out"
    with pod(start_jvm, "Rewriting", 192, 0, spare_mib=200) as (jvm, _):
        result = run("-v", "-p", jvm.pid, "-o", path, "-z", 1, "-j", 4)
        assert result.status == 0 and has_spilled(result), result.stderr
        checked(jvm, path, assert_pages_are_whole)


def test_the_jvm_is_held_while_the_disk_lags_behind_its_collections(start_jvm, tmp_path):
    path = tmp_path / "out"
    with pod(start_jvm, "Rewriting", 192, 0, spare_mib=200) as (jvm, _):
        jvm.send("linger")
        jvm.expect("ok")
        slow_disk = delaying("fdatasync", "delay_exit=15ms")
        # A JVM that gets little CPU time may not outrun even this disk.
        for _ in range(10):
            summary = run("-p", jvm.pid, "-fo", path, "-z", 0, launcher=slow_disk,
                          env=without_leak_check()).summary()
            assert summary["method"] == "fork"
            if "holds" in summary["paused"]:
                break
        assert re.fullmatch(r".* at the longest, and .* in all \d+ holds", summary["paused"])
        assert re.fullmatch(r".* MiB more at the peak", summary["memory"])
        checked(jvm, path, assert_pages_are_whole)


def test_check_foretells_it_and_what_it_needs(start_jvm):
    with pod(start_jvm, "Rewriting", 1, 10, spare_mib=256) as (jvm, cgroup):
        entry = listed(run("check", "-p", jvm.pid))[jvm.pid]
        assert entry["method"] == "fork" and "within a memory budget" in entry["why"]
        cgroup.leave_spare(16 * MIB)
        entry = listed(run("check", "-p", jvm.pid))[jvm.pid]
        needed = re.fullmatch(r"a fork may need (\d+) MiB of memory, and its cgroup has .*",
                              entry["why"])
        assert entry["method"] == "freeze" and 16 < int(needed[1]) < 256


def test_an_old_kernel_means_freeze_and_a_quota_on_us_alone_does_not(start_jvm):
    with pod(start_jvm, "Rewriting", 1, 10, spare_mib=100) as (jvm, _), child_cgroup("cpu") as cpu:
        cpu.limit_cpus(1)
        old, throttled = (run("-p", jvm.pid, "-o", os.devnull, launcher=each).summary()["method"]
                          for each in (["setarch", "--uname-2.6"], cpu.launcher))
        assert re.fullmatch(r"freeze \(this kernel allows no fuses, so .*memory.*\)", old)
        assert throttled == "fork"


def test_many_workers_take_no_more_than_the_heap_and_the_fork_leave(start_jvm):
    with pod(start_jvm, "Rewriting", 160, 200, spare_mib=128) as (jvm, cgroup):
        for launcher, most_mib in ([], 100), (cgroup.launcher, 32):
            result = run("-v", "-p", jvm.pid, "-o", os.devnull, "-z", 0, "-j", 64,
                         launcher=launcher)
            assert "  method   fork\n" in result.stderr, result.stderr
            assert float(re.search(r"taking ([\d.]+) MiB", result.stderr)[1]) <= most_mib


@on_jdks_with("collector", [(11, "g1"), (17, "g1"), (21, "g1"), (25, "g1")])
def test_g1_forks_after_a_collection_and_has_the_next_ones_pages_copied(programs, start_jvm,
                                                                        collector):
    jvm = start_jvm("Rewriting", 136, 200, "garbage",
                    flags=[*FULL_SIZE, *programs.jdk.collector(collector), "-Xmn256m"])
    # A JVM that gets little CPU time may not collect within the wait.
    for _ in range(10):
        result = run("-v", "-p", jvm.pid, "-o", "-", "-z", 0)
        assert "  method   fork\n" in result.stderr, result.stderr
        if "a young collection has ended" in result.stderr:
            break
    assert re.search(r"the next should write to [\d.]+ [KM]iB.*no more pages are copied ahead",
                     result.stderr, re.DOTALL), result.stderr
    assert_pages_are_whole(hprof.parse(result.stdout))
    jvm.assert_finishes()


def test_it_does_not_wait_for_an_idle_jvm_to_collect(start_jvm):
    jvm = start_jvm("Ballast", 160, flags=["-Xms512m", "-Xmx512m", "-Xmn256m", "-XX:+UseG1GC"])
    result = run("-v", "-p", jvm.pid, "-o", os.devnull, "-z", 0)
    assert result.status == 0 and "young collection" not in result.stderr, result.stderr


@pytest.mark.parametrize("arguments, environment, check", [
    (["--redact"], None, Heap.assert_closed), ([], without_disk(), assert_pages_are_whole)],
    ids=["redacted", "without-disk"])
def test_it_does_without_moving_pages(start_jvm, arguments, environment, check):
    with pod(start_jvm, "Rewriting", 32, 0, spare_mib=256) as (jvm, _):
        result = run("-v", "-p", jvm.pid, "-o", "-", "-z", 1, *arguments, env=environment)
        assert result.status == 0 and "  method   fork\n" in result.stderr, result.stderr
        assert "no copied page will be moved" in result.stderr and not has_spilled(result)
        check(hprof.parse(result.stdout))


def test_a_disk_that_takes_no_more_pages_means_freeze(start_jvm, tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (16 * MIB, 16 * MIB))

    path = tmp_path / "out"
    with pod(start_jvm, "Churning", 192, spare_mib=128) as (jvm, _):
        slow_marking = delaying("clone3", "delay_enter=2s:when=1")
        method = run("-p", jvm.pid, "-o", path, launcher=slow_marking, preexec_fn=limit_files,
                     env=without_leak_check()).summary()["method"]
        assert re.fullmatch(STARTED_AGAIN, method)
        checked(jvm, path, assert_blocks_are_whole)


@pytest.mark.parametrize("method", ["fork", "freeze"])
def test_the_jvm_does_not_wait_for_a_streams_reader(start_jvm, method):
    with pod(start_jvm, "Rewriting", 32, 0, spare_mib=256) as (jvm, _):
        with stream(jvm, "--method", method, env=None) as running:
            start = running.read_output(1)
            jvm.assert_unharmed()
            result = running.finish()
        assert result.summary()["method"] == method
        assert_pages_are_whole(hprof.parse(start + result.stdout))


def test_without_a_disk_a_stalled_stream_costs_the_dump_and_not_the_jvm(start_jvm):
    with pod(start_jvm, "Rewriting", 256, 100, spare_mib=192) as (jvm, _):
        with stream(jvm) as running:
            running.read_output(1)
            running.finish_unread().assert_error(FAILED, "its fork could make room|fork.* killed")


def test_a_jvm_that_exits_meanwhile_is_still_dumped(start_jvm):
    with child_cgroup("memory") as cgroup, start_jvm("Rewriting", 32, 10, flags=FULL_SIZE,
                                                     launcher=cgroup.launcher) as jvm:
        cgroup.leave_spare(256 * MIB)
        with stream(jvm) as running:
            start = running.read_output(1)
            jvm.process.kill()
            assert jvm.process.wait() == -signal.SIGKILL
            result = running.finish()
        assert result.summary()["method"] == "fork"
        assert_pages_are_whole(hprof.parse(start + result.stdout))


@pytest.mark.needs_root
@pytest.mark.parametrize("network, vouching, method", [
    ("--net", ["--same-seccomp"], "fork"), ("--net", [], r"freeze \(.*--same-seccomp.*\)"),
    (None, ["--same-seccomp"], r"freeze \(.*seccomp.*\)")],
    ids=["same-pod", "unknown-profile", "other-pod"])
def test_a_debug_container_needs_no_capability(start_jvm, as_nobody, network, vouching, method):
    """Each container has its own mounts and cgroup, sees only that, and has the usual profile."""
    user = ["setpriv", f"--reuid={NOBODY['user']}", f"--regid={NOBODY['group']}", "--clear-groups"]
    confined = [sys.executable, "-I", TESTS / "support/system/containerd.py", *user]
    with child_cgroup("memory") as application, child_cgroup("memory") as debug, start_jvm(
            "Rewriting", 32, 100, flags=FULL_SIZE,
            launcher=[*application.container, "unshare", "--net", "--pid", "--fork",
                      "--kill-child", "--mount-proc", *confined]) as jvm:
        [jvm.pid] = procfs.children(jvm.process.pid)
        application.leave_spare(256 * MIB)
        entering = ["nsenter", f"--target={jvm.pid}", "--pid", *filter(None, [network]),
                    "unshare", "--mount-proc"]
        result = run("-p", 1, "-o", "-", "-z", 1, *vouching,
                     launcher=[*debug.container, *entering, *confined],
                     binary=as_nobody["binary"], pass_fds=as_nobody["pass_fds"],
                     env=without_leak_check())
        summary = result.summary()
        assert re.fullmatch(method, summary["method"])
        assert ("memory" in summary) == (method == "fork")
        assert_pages_are_whole(hprof.parse(result.stdout))
        jvm.assert_unharmed()
