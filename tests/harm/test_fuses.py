"""A JVM that outruns heapdump reaches its memory limit, and the kernel still kills nothing."""
import os
import re
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.command import FAILED, TIMED_OUT, USAGE, Running, dump, run, stream, without_leak_check
from support.dumps import hprof
from support.dumps.instant import assert_pages_are_whole, assert_whole
from support.java.programs import compile_c
from support.listing import listed
from support.matrix import on_jdks_with
from support.soak import BUSY, checked
from support.system import procfs
from support.system.cgroup import child_cgroup
from support.system.pod import FULL_SIZE, MIB, pod, shared_pod
from support.system.steps import BEFORE_MARKING, Traced
from support.waiting import wait_until

STARTED_AGAIN = r"freeze \(.*fork.*\)"
FUSE = "heapdump-fuse"


def fuses(jvm):
    return [each for each in procfs.children(jvm.pid) if procfs.status(each).get("Name") == FUSE]


def await_death_of_fork(jvm):
    wait_until(lambda: not procfs.has_live_fork(jvm.pid), "the fork is dead")


@contextmanager
def outrunning(start_jvm):
    """The kernel would rather kill this JVM than its fork, once it has grown a little."""
    with shared_pod() as shared, start_jvm(
            "Rewriting", 192, 0, flags=[*FULL_SIZE, "-XX:+StartAttachListener"],
            launcher=[*shared.application.container, "choom", "-n", "999", "--"]) as jvm:
        yield jvm, shared
        assert shared.oom_kills() == 0
        jvm.assert_finishes()


@pytest.mark.unsanitized
def test_a_jvm_with_room_for_a_copy_may_still_fill_its_heap(start_jvm, tmp_path):
    flags = ["-Xms512m", "-Xmx512m", "-Xmn256m", "-XX:+UseSerialGC"]
    with child_cgroup("memory") as cgroup, start_jvm("Growing", "keep 190", flags=flags,
                                                     launcher=cgroup.launcher) as jvm:
        cgroup.limit_memory(620 * MIB)
        assert "has the memory for a fork" in listed(run("check", "-p", jvm.pid))[jvm.pid]["why"]
        with Traced("-p", jvm.pid, "-o", tmp_path / "out", at=[BEFORE_MARKING],
                    launcher=cgroup.launcher) as running:
            running.await_stop()
            for request in "collect", "keep 200", "collect", "litter 300":
                jvm.send(request)
                jvm.expect("ok")
            await_death_of_fork(jvm)
            assert re.fullmatch(STARTED_AGAIN, running.finish_through_stops().summary()["method"])
        assert cgroup.oom_kills() == 0
        jvm.assert_unharmed()


@pytest.mark.needs_root
@pytest.mark.parametrize("place, is_hidden, ending", [
    ("application", True, signal.SIGCONT), ("sidecar", False, signal.SIGCONT),
    ("sidecar", True, signal.SIGKILL)], ids=["hidden-limit", "sidecar", "killed"])
def test_at_the_limit_it_waits_for_the_end_of_the_lease(start_jvm, tmp_path, place, is_hidden,
                                                        ending):
    path = tmp_path / "out"
    with outrunning(start_jvm) as (jvm, shared):
        limited = shared.whole if is_hidden else shared.application
        # A JVM that gets little CPU time may not get there within the lease.
        for _ in range(10):
            shared.leave_spare(80 * MIB, is_hidden)
            with limited.watching_for_oom() as has_met_limit, Traced(
                    "-p", jvm.pid, "-fo", path, "-z", 0, at=[BEFORE_MARKING],
                    launcher=getattr(shared, place).container) as running:
                running.await_stop()
                members = (shared.application.directory / "cgroup.procs").read_text().split()
                assert len(fuses(jvm)) == 2 and {*map(str, fuses(jvm))} <= {*members}
                if ending == signal.SIGKILL:
                    wait_until(lambda: has_met_limit() or not procfs.has_live_fork(jvm.pid),
                               "it is at its limit")
                    running.kill()
                else:
                    await_death_of_fork(jvm)
                    jvm.assert_running()
                    method = running.finish_through_stops().summary()["method"]
                    assert re.fullmatch(STARTED_AGAIN, method)
                    checked(jvm, path, assert_pages_are_whole)
                jvm.assert_unharmed()
                if has_met_limit():
                    return
        pytest.fail("the JVM never reached its limit")


@pytest.mark.needs_root
@pytest.mark.unsanitized
def test_a_read_that_outlasts_a_fuse_costs_heapdump_its_life(start_jvm, tmp_path):
    """Such a read would keep the fork's memory in use."""
    stuck_read = compile_c("stuck_read.c", tmp_path / "stuck_read.so", "-shared", "-fPIC")
    with outrunning(start_jvm) as (jvm, shared):
        for _ in range(10):
            shared.leave_spare(80 * MIB, is_hidden=True)
            with shared.whole.watching_for_oom() as has_met_limit, Running(
                    "-p", jvm.pid, "-o", os.devnull, "--redact", env=without_leak_check(),
                    launcher=[*shared.sidecar.container, "env", f"LD_PRELOAD={stuck_read}"]
                    ) as running:
                # The JVM may be at its limit before the first read, which is then one of freeze.
                reads_fork = int(running.await_line(r"stuck in /proc/(\d+)/")[1]) != jvm.pid
                await_death_of_fork(jvm)
                if reads_fork and has_met_limit():
                    assert running.finish().status == -signal.SIGKILL
                    return
            jvm.assert_unharmed()
        pytest.fail("the JVM never reached its limit during a read")


def test_a_fork_does_not_outlive_a_fuse(start_jvm):
    with pod(start_jvm, "Rewriting", 32, 100, spare_mib=256) as (jvm, _), stream(jvm) as running:
        running.read_output(1)
        [tracer] = {procfs.status(each)["TracerPid"] for each in fuses(jvm)}
        os.kill(int(tracer), signal.SIGKILL)
        running.finish_unread().assert_error(FAILED, "a fuse .* was killed")


@pytest.mark.soak(usually=6)
@on_jdks_with("collector", [(8, "parallel"), (17, "g1"), (25, "g1")])
def test_sigkill_at_every_step_of_making_fuses_and_twins(programs, start_jvm, collector, some,
                                                         tally):
    """The count is for each process: the fuses' tracer comes first, and makes about 170 calls."""
    flags = [*programs.jdk.collector(collector), "-XX:+UseTransparentHugePages", "-Xmn8m"]
    with pod(start_jvm, *BUSY, spare_mib=256, flags=flags) as (jvm, _):
        for step in some(range(1, 200)):
            with Traced("-p", jvm.pid, "-o", os.devnull, "-z", 0, "--method", "fork",
                        at=[("ptrace", step)], fault="signal=KILL", workers=True) as running:
                result = running.finish()
            assert result.status in (0, FAILED, -signal.SIGKILL), (step, result.stderr)
            jvm.assert_unharmed()
            tally["SIGKILL at a step: fuses and twins"] += result.status != 0
        assert tally.total()
        assert_whole(dump(jvm, "fork"))


def test_what_a_dump_makes_is_not_taken_for_a_jvm(start_jvm):
    with pod(start_jvm, "Rewriting", 32, 100, spare_mib=256) as (jvm, _), stream(jvm) as running:
        running.read_output(1)
        made = procfs.children(jvm.pid)
        # Other tests may run that program too, and then all of them are listed.
        result = run("-p", "Rewriting", "-o", os.devnull, "--timeout", "1ms")
        named = {*map(int, re.findall(r"(\d+) \(Rewriting", result.stderr))} or {jvm.pid}
        assert len(made) >= 3 and named & {jvm.pid, *made} == {jvm.pid}, result.stderr
        assert result.status == (USAGE if len(named) > 1 else TIMED_OUT), result.stderr


def test_a_jvm_that_handles_sigchld_gets_none(start_jvm):
    with pod(start_jvm, "Rewriting", 1, 10, spare_mib=256, flags=["-Dsignal=CHLD"]) as (jvm, _):
        why = listed(run("check", "-p", jvm.pid))[jvm.pid]["why"]
        assert "SIGCHLD" in why
        assert run("-p", jvm.pid, "-o", os.devnull).summary()["method"] == f"freeze ({why})"


def huge_pages(jvm):
    rollup = Path(f"/proc/{jvm.pid}/smaps_rollup").read_text()
    return int(re.search(r"AnonHugePages: +(\d+)", rollup)[1]) << 10


def test_huge_pages_are_split_first_so_none_stays_half_copied(start_jvm):
    with pod(start_jvm, "Rewriting", 256, 200, spare_mib=256,
             flags=["-XX:+UseTransparentHugePages"]) as (jvm, cgroup):
        if huge_pages(jvm) < 256 * MIB:
            pytest.skip("this kernel gives the JVM few transparent huge pages")
        before = cgroup.unreclaimable()
        result = run("-v", "-p", jvm.pid, "-o", "-", "-z", 0)
        assert "  method   fork\n" in result.stderr and "split the JVM's" in result.stderr
        assert_pages_are_whole(hprof.parse(result.stdout))
        jvm.assert_unharmed()
        assert cgroup.unreclaimable() < before + 16 * MIB


def test_they_are_joined_again_and_take_no_more_memory(start_jvm):
    flags = [*FULL_SIZE, "-XX:+UseTransparentHugePages", "-XX:+UseSerialGC"]
    with child_cgroup("memory") as cgroup, start_jvm("Ballast", 128, flags=flags,
                                                     launcher=cgroup.launcher) as jvm:
        if huge_pages(jvm) < 256 * MIB:
            pytest.skip("this kernel gives the JVM few transparent huge pages")
        cgroup.leave_spare(256 * MIB)
        before = cgroup.unreclaimable()
        result = run("-v", "-p", jvm.pid, "-o", os.devnull, "-z", 0)
        assert "  method   fork\n" in result.stderr and "split the JVM's" in result.stderr
        assert huge_pages(jvm) > 112 * MIB and cgroup.unreclaimable() < before + 16 * MIB
        jvm.assert_unharmed()
