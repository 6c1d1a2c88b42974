"""heapdump keeps nothing of a JVM's that the JVM, or its successor, is waiting for."""
import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from support.command import NO_JVM, TIMED_OUT, Running, run, stream, whole_dump, without_leak_check
from support.dumps import hprof
from support.java.embedding import embedded
from support.soak import BUSY, BUSY_FLAGS
from support.system import procfs
from support.system.cgroup import child_cgroup
from support.system.steps import BEFORE_MARKING, Traced, delaying
from support.waiting import PATIENCE_SECONDS, wait_until


@pytest.mark.needs_root
def test_a_containers_first_process_exits_while_our_output_stalls(start_jvm):
    jvm = start_jvm("Ballast", 64, launcher=["unshare", "--pid", "--fork", "--mount-proc"])
    [jvm.pid] = procfs.children(jvm.process.pid)
    with stream(jvm, "--method", "fork") as running:
        running.read_output(1)
        jvm.process.stdin.close()
        assert jvm.process.wait(PATIENCE_SECONDS) == 0
        running.finish_unread().assert_error(NO_JVM, "exited")


def test_a_frozen_jvm_that_is_killed_ends_while_our_output_stalls(start_jvm):
    jvm = start_jvm("Ballast", 64)
    with stream(jvm, "--method", "freeze") as running:
        running.read_output(1)
        jvm.process.kill()
        assert jvm.process.wait(PATIENCE_SECONDS) == -signal.SIGKILL
        running.finish_unread().assert_error(NO_JVM, "exited")


def test_a_stuck_thread_does_not_keep_the_others_frozen(programs, start_jvm):
    jvm = start_jvm("Ballast", 1, launcher=embedded(programs, "has-a-stuck-thread"), ready=False)
    jvm.expect("ready")
    wait_until(lambda: procfs.children(jvm.pid), "the thread is stuck")
    [sleeper] = procfs.children(jvm.pid)
    try:
        [stuck] = [each for each in procfs.threads(jvm.pid)
                   if Path(f"/proc/{jvm.pid}/task/{each}/children").read_text()]
        # Its exit is put off, since that would let all threads go.
        with Traced("-p", jvm.pid, "-o", os.devnull, "--method", "freeze",
                    at=[("exit_group", 1)], fault="delay_enter=60s") as running:
            assert re.search(rf"thread {stuck} .*stuck", running.stderr.readline().decode())
            assert procfs.traced_threads(jvm.pid) == [stuck]
            jvm.assert_running()
        wait_until(lambda: not procfs.traced_threads(jvm.pid), "heapdump has ended")
        assert run("-p", jvm.pid, "-o", os.devnull, "--method", "freeze").status == TIMED_OUT
        assert run("-p", jvm.pid, "-o", os.devnull).summary()["method"] == "fork"
        jvm.assert_running()
    finally:
        os.kill(sleeper, signal.SIGKILL)


@pytest.mark.needs_root
@pytest.mark.parametrize("policy", ["allow-all", "no-close-range"])
def test_the_fork_keeps_none_of_the_jvms_files(start_jvm, confine, policy):
    jvm = start_jvm("Ballast", 64, launcher=[confine, policy])
    files = sorted(os.listdir(f"/proc/{jvm.pid}/fd"))
    with stream(jvm, "--method", "fork") as running:
        start = running.read_output(1)
        [child] = procfs.children(jvm.pid)
        assert os.listdir(f"/proc/{child}/fd") == []
        assert set(files) <= set(os.listdir(f"/proc/{jvm.pid}/fd"))
        jvm.assert_running()
        jvm.process.stdin.close()
        assert jvm.process.stdout.read() == b"", "the pipe ends with the JVM"
        result = running.finish()
    result.summary()
    hprof.parse(start + result.stdout).assert_closed()


@pytest.mark.parametrize("method", ["fork", "freeze"])
def test_a_jvm_whose_main_thread_has_left_is_dumped(programs, start_jvm, method):
    jvm = start_jvm("Ballast", 1, launcher=embedded(programs, "leaves-main"), ready=False)
    jvm.expect("ready")
    wait_until(lambda: procfs.state(jvm.pid) == "Z", "the main thread has left")
    assert f"\n{jvm.pid} ".encode() in b"\n" + run("check").stdout
    summary = whole_dump(jvm, "--method", method)
    assert summary["method"] == method and "halted" not in summary
    assert run("-p", jvm.pid, "-o", os.devnull, "--method", "jvm").summary()["method"] == "jvm"
    jvm.assert_finishes()


@pytest.mark.parametrize("method, step", [("freeze", BEFORE_MARKING), ("fork", ("pwrite64", 2))])
def test_the_kernel_frees_a_jvm_that_we_hold_while_we_are_stopped(start_jvm, tmp_path, method,
                                                                  step):
    jvm = start_jvm(*BUSY, flags=BUSY_FLAGS)
    with Traced("-p", jvm.pid, "-o", tmp_path / "out", "--method", method, at=[step]) as running:
        running.await_stop()
        assert procfs.traced_threads(jvm.pid)
        assert running.finish().status == -signal.SIGKILL
    assert os.listdir(tmp_path) == []
    jvm.assert_finishes()


@pytest.fixture
def unforkable(start_jvm):
    """A JVM that gets `freeze` without being asked for it."""
    with child_cgroup("memory") as memory, start_jvm(
            "Specks", 128, flags=["-XX:+StartAttachListener"], launcher=memory.launcher) as jvm:
        memory.leave_spare(32 << 20)
        yield jvm
        jvm.assert_unharmed()


@pytest.fixture
def quota():
    with child_cgroup("cpu") as cgroup:
        cgroup.limit_cpus(2)
        yield cgroup


def test_a_starved_freeze_is_given_up(unforkable, quota, tmp_path):
    quota.limit_cpus(0.05)
    result = run("-p", unforkable.pid, "-o", tmp_path / "out", launcher=quota.launcher)
    result.assert_error(TIMED_OUT, "quarter of a CPU")


def test_a_freeze_whose_workers_alone_are_starved_is_given_up(unforkable, quota, tmp_path):
    """As under a quota of which the main thread's CPU has a slice left."""
    cpu = {min(os.sched_getaffinity(0))}

    def starve_workers_until(is_frozen):
        for thread in set(map(int, os.listdir(f"/proc/{running.pid}/task"))) - {running.pid}:
            with suppress(ProcessLookupError):
                os.setpriority(os.PRIO_PROCESS, thread, 19)
                os.sched_setaffinity(thread, cpu)
        return bool(procfs.traced_threads(unforkable.pid)) == is_frozen

    # The rival is in the same cgroup, since CPUs are shared among cgroups first.
    with subprocess.Popen([*quota.launcher, "sh", "-c", "while :; do :; done"]) as rival, Running(
            "-p", unforkable.pid, "-o", tmp_path / "out", launcher=quota.launcher) as running:
        try:
            os.sched_setaffinity(rival.pid, cpu)
            wait_until(lambda: starve_workers_until(True), "the JVM is frozen")
            wait_until(lambda: starve_workers_until(False), "the JVM runs again")
        finally:
            rival.kill()
        running.finish().assert_error(TIMED_OUT, "quarter of a CPU")


def test_a_freeze_that_waits_for_a_disk_is_not_starved(unforkable, quota, tmp_path):
    slow_disk = delaying("write", "delay_exit=12ms")
    summary = run("-p", unforkable.pid, "-o", tmp_path / "out", "-z", 1,
                  launcher=[*quota.launcher, *slow_disk], env=without_leak_check()).summary()
    assert summary["method"].startswith("freeze")
