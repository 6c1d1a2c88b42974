"""The method protect: ZGC's heap is write-protected while it is read."""
import os
import re
import signal
import time
from pathlib import Path

import pytest

from support.command import FAILED, Running, run, without_disk
from support.dumps import hprof
from support.dumps.instant import assert_pages_are_whole, assert_whole
from support.java.jvm import NOBODY
from support.listing import listed
from support.matrix import on_jdks_with
from support.soak import checked, take_file
from support.system import procfs
from support.system.pod import pod
from support.system.protection import assert_released, is_protected, needs_protection, saver_of
from support.system.steps import BEFORE_MARKING, Traced
from support.waiting import wait_until

pytestmark = needs_protection
ZGC = "-XX:+UseZGC", "-XX:+StartAttachListener"
KINDS = [(17, "ZGC"), (21, "ZGC-generational"), (25, "ZGC")]
each_kind = on_jdks_with("collector", KINDS)
PROTOCOL = "ptrace", "pwrite64", "pidfd_getfd", "ioctl", "socketpair", "clone", "sendto", "kill"
MIB = 1 << 20


def start_shifting(programs, start_jvm, collector):
    return start_jvm("Shifting", flags=[*programs.jdk.collector(collector), "-Xms128m", "-Xmx128m",
                                        "-XX:+StartAttachListener"])


def after_the_pause(jvm, path, *arguments):
    """Gives a heapdump that is stopped there."""
    running = Traced("-v", "-p", jvm.pid, "-o", path, "-z", 0, *arguments, at=[BEFORE_MARKING])
    running.await_stop()
    assert is_protected(jvm.pid)
    return running


def finish(running):
    """Gives the method, and all that was said."""
    result = running.finish_through_stops()
    assert result.status == 0, result.stderr
    return re.search(r"^  method +(.*)", result.stderr, re.MULTILINE)[1], result.stderr


def mappings(jvm):
    return Path(f"/proc/{jvm.pid}/maps").read_text().count("java_heap")


@each_kind
def test_the_kernels_own_write_succeeds_and_is_not_in_the_dump(programs, start_jvm, tmp_path,
                                                               collector):
    jvm = start_shifting(programs, start_jvm, collector)
    before = mappings(jvm)
    with after_the_pause(jvm, tmp_path / "out") as running:
        jvm.send("inflow")
        jvm.expect(str(MIB))
        assert finish(running)[0] == "protect"
    heap = take_file(tmp_path / "out")
    assert heap.objects[heap.statics("Shifting")["inflow"]].data == bytes(MIB)
    assert_released(jvm)
    assert mappings(jvm) <= before + 3  # one more page of the heap may have come into use


@each_kind
def test_a_remapping_ends_in_another_try(programs, start_jvm, tmp_path, collector):
    jvm = start_shifting(programs, start_jvm, collector)
    with after_the_pause(jvm, tmp_path / "out") as running:
        jvm.send("remap")
        jvm.expect("ok")
        method, said = finish(running)
    assert method == "protect" and "trying again: ZGC remapped" in said
    heap = take_file(tmp_path / "out")
    statics = heap.statics("Shifting")
    arrays = [each for each in heap.values(statics["shelf"]) if each]
    assert [set(heap.objects[each].data) for each in arrays] == [{1}] * 7
    assert set(heap.objects[statics["large"]].data) == {2}
    assert_released(jvm)


@pytest.mark.soak(share=0.1, usually=2)
@on_jdks_with("collector", [KINDS[0], KINDS[2]])
@pytest.mark.unsanitized
def test_saved_pages_go_to_disk_where_memory_is_short(programs, start_jvm, tmp_path, collector,
                                                      rounds, tally):
    with pod(start_jvm, "Rewriting", 64, 0, spare_mib=160,
             flags=programs.jdk.collector(collector)) as (jvm, cgroup):
        drained = 0
        for _ in range(rounds):
            result = run("-v", "-p", jvm.pid, "-o", tmp_path / "out", "-z", 1,
                         launcher=cgroup.launcher)
            assert result.status == 0, result.stderr
            drained += bool(re.search(r"of which [\d.]+ MiB went to disk", result.stderr))
            checked(jvm, tmp_path / "out", assert_pages_are_whole)
            tally["protected in a pod"] += 1
        assert drained


@pytest.mark.unsanitized
def test_no_value_goes_to_disk_under_redaction(start_jvm, tmp_path):
    with pod(start_jvm, "Rewriting", 192, 0, spare_mib=140, flags=ZGC) as (jvm, cgroup):
        arguments = "-p", jvm.pid, "-o", tmp_path / "out", "--redact"
        run(*arguments, "--method", "protect", launcher=cgroup.launcher).assert_error(
            FAILED, "no disk could be used")
        method = run(*arguments, launcher=cgroup.launcher).summary()["method"]
        assert re.fullmatch(r"freeze \(.*no disk could be used\)", method)


def test_a_stream_that_could_not_start_over_is_written_by_freeze(start_jvm):
    jvm = start_jvm("Ballast", 1, flags=ZGC)
    arguments = "-p", jvm.pid, "-o", "-"
    assert run(*arguments).summary()["method"] == "protect"
    assert run(*arguments, env=without_disk()).summary()["method"].startswith("freeze (")


@pytest.mark.soak
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_without_the_saver_the_jvm_runs_on(start_jvm, tmp_path, number, tally):
    jvm = start_jvm("Busy", "churn", flags=ZGC)
    with after_the_pause(jvm, tmp_path / "out") as running:
        os.kill(saver_of(running), number)
        jvm.send("collect")
        jvm.expect("ok")
        assert not is_protected(jvm.pid)
        assert re.fullmatch(r"freeze \(the process that protects the heap was killed.*\)",
                            finish(running)[0])
    checked(jvm, tmp_path / "out")
    jvm.assert_finishes()
    tally["protected: saver killed or stopped"] += 1


@pytest.mark.soak(usually=6)
@pytest.mark.parametrize("fault", ["KILL", "STOP"])
@on_jdks_with("collector", [KINDS[0], KINDS[2]])
def test_a_signal_at_every_step(programs, start_jvm, tmp_path, collector, fault, some, tally):
    jvm, path = start_jvm("Busy", "in-place", flags=ZGC), tmp_path / "out"
    arguments = "-p", jvm.pid, "-o", path, "-z", 0
    with Traced(*arguments, log=PROTOCOL) as running:
        assert running.finish().summary()["method"] == "protect"
        # Each thread takes the same few steps to be stopped and let go.
        steps = [step for step in running.steps() if step[0] != "ptrace" or step[1] < 60
                 or step[1] % 5 == 0]
    path.unlink()
    for step in some(steps):
        print("at", step)
        with Traced(*arguments, at=[step], fault=f"signal={fault}") as running:
            wait_until(lambda: running.poll() is not None or "stopped by" in running.log(),
                       "the signal has come")
            jvm.assert_running()  # with no help from heapdump
            result = running.finish_through_stops()
        assert result.status in (0, -signal.SIGKILL), result.stderr
        assert_released(jvm)
        if os.listdir(tmp_path):
            assert_whole(take_file(path))
        tally[f"protected: SIG{fault} at a step"] += 1
    jvm.assert_finishes()


@pytest.mark.unsanitized
@pytest.mark.parametrize("spare_mib", [400, 160], ids=["lease-ends", "ring-fills"])
def test_a_stopped_heapdump_keeps_neither_the_protection_nor_its_pages(start_jvm, tmp_path,
                                                                       spare_mib):
    with pod(start_jvm, "Rewriting", 64, 0, spare_mib=spare_mib, flags=ZGC) as (jvm, cgroup):
        with Running("-v", "-p", jvm.pid, "-o", tmp_path / "out", "-z", 9,
                     launcher=cgroup.launcher) as running:
            running.await_line("marked")
            running.send_signal(signal.SIGSTOP)
            wait_until(lambda: not is_protected(jvm.pid), "the protection ends by itself")
            # The JVM is freed first.
            wait_until(lambda: int(procfs.status(running.pid)["RssShmem"].split()[0]) < 4096,
                       "the ring is empty", 10)
            running.send_signal(signal.SIGCONT)
            assert running.finish().status == 0
        checked(jvm, tmp_path / "out", assert_pages_are_whole)


def test_the_dump_outlives_the_jvm(programs, start_jvm, tmp_path):
    jvm = start_jvm("Busy", "in-place", flags=ZGC)
    with after_the_pause(jvm, tmp_path / "out") as running:
        jvm.close()
        assert finish(running)[0] == "protect"
    assert_whole(take_file(tmp_path / "out"))


def test_a_second_dump_waits_for_its_turn(start_jvm, tmp_path):
    jvm = start_jvm("Busy", "churn", flags=ZGC)
    with Running("-p", jvm.pid, "-o", tmp_path / "first") as first:
        time.sleep(0.02)
        results = run("-p", jvm.pid, "-o", tmp_path / "second"), first.finish()
    assert [each.summary()["method"] for each in results] == ["protect"] * 2
    for name in "first", "second":
        assert_whole(hprof.read(tmp_path / name))


def assert_freezes(jvm, why, foretold=True, **options):
    [entry] = listed(run("check", "-p", jvm.pid, **options)).values()
    assert not foretold or (entry["method"] == "freeze" and re.search(why, entry["why"])), entry
    method = run("-p", jvm.pid, "-o", os.devnull, **options).summary()["method"]
    assert re.fullmatch(rf"freeze \(.*{why}.*\)", method)
    run("-p", jvm.pid, "-o", os.devnull, "--method", "protect", **options).assert_error(FAILED, why)
    assert_released(jvm)


def test_no_protection_that_would_fail_the_kernels_writes(start_jvm):
    if Path("/proc/sys/vm/unprivileged_userfaultfd").read_text() != "0\n":
        pytest.skip("needs vm.unprivileged_userfaultfd=0")
    for options in {"launcher": ["unshare", "--map-root-user"]}, NOBODY:
        assert_freezes(start_jvm("Ballast", 1, flags=ZGC, **options),
                       "vm.unprivileged_userfaultfd=1, or a JVM with CAP_SYS_PTRACE")


@pytest.mark.parametrize("policy", ["fail-userfaultfd", "kill-on-userfaultfd"])
def test_nor_where_seccomp_forbids_the_call(start_jvm, confine, policy):
    jvm = start_jvm("Ballast", 1, flags=ZGC, launcher=[confine, policy])
    [entry] = listed(run("check", "-p", jvm.pid)).values()
    assert re.search("freeze.*seccomp", entry["why"])  # only a tracer can read the filter
    assert_freezes(jvm, "seccomp filter forbids userfaultfd", foretold=False)


def test_it_is_only_for_zgc(ballast):
    run("-p", ballast.pid, "-o", os.devnull, "--method", "protect").assert_error(
        FAILED, "only for ZGC")
