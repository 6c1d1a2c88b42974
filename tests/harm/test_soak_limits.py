"""A JVM at the limits of its cgroup. test_guest.py has memory.oom.group."""
import re

import pytest

from support.command import run
from support.dumps.instant import assert_blocks_are_whole
from support.matrix import on_jdks_with
from support.soak import checked
from support.system import procfs
from support.system.cgroup import child_cgroup
from support.system.steps import AFTER_THE_GUARDS, BEFORE_MARKING, Traced
from support.waiting import wait_until

MIB = 1 << 20
CHURNING = "Churning", 24
# So that the JVM itself never needs more than it has.
FULL_SIZE = "-Xms96m", "-Xmx96m", "-XX:+AlwaysPreTouch", "-XX:+StartAttachListener"


@pytest.mark.soak(share=0.06, usually=3)
@on_jdks_with("collector", [(8, "g1"), (17, "serial"), (25, "parallel")])
@pytest.mark.unsanitized
def test_a_churning_heap_near_its_limit(programs, start_jvm, tmp_path, collector, chance, rounds,
                                        tally):
    path, flags = tmp_path / "out", [*FULL_SIZE, *programs.jdk.collector(collector)]
    with child_cgroup("memory") as cgroup, start_jvm(*CHURNING, flags=flags,
                                                     launcher=cgroup.launcher) as jvm:
        # Halving the range leads to the least room in which heapdump dares to fork.
        too_little, enough = 0, 512 * MIB
        for done in range(rounds):
            spare = {0: enough, 1: 40 * MIB}.get(done, (too_little + enough) // 2)
            cgroup.limit_memory(cgroup.memory_used() + spare)
            method = run("-p", jvm.pid, "-o", path, "-z", chance.choice([0, 6]), "-j", 2,
                         launcher=cgroup.launcher).summary()["method"]
            assert re.fullmatch(r"fork|freeze \(.*memory.*\)", method)
            assert cgroup.oom_kills() == 0
            checked(jvm, path, assert_blocks_are_whole)
            if method == "fork":
                enough = spare
            else:
                too_little = spare
            tally[f"near a memory limit: {method.split()[0]}"] += 1
        assert len(tally) == 2
        jvm.assert_finishes()


@pytest.mark.soak(share=0.01, usually=1)
def test_the_kernel_takes_the_fork_when_memory_runs_out(start_jvm, tmp_path, rounds, tally):
    path = tmp_path / "out"
    with child_cgroup("memory") as cgroup, start_jvm(*CHURNING, flags=FULL_SIZE,
                                                     launcher=cgroup.launcher) as jvm:
        taken = tries = 0
        while taken < rounds:
            tries += 1
            assert tries <= 2 * rounds + 5, "the lease keeps running out before the memory does"
            cgroup.limit_memory(2048 * MIB)
            kills = cgroup.oom_kills()
            with Traced("-p", jvm.pid, "-o", path,
                        at=[AFTER_THE_GUARDS, BEFORE_MARKING]) as running:
                running.await_stop()
                cgroup.limit_memory(cgroup.memory_used() + 24 * MIB)
                running.resume()
                running.await_stop()
                wait_until(lambda: {procfs.state(each) for each in procfs.children(jvm.pid)}
                           <= {"Z", "X"}, "the fork is dead")
                method = running.finish_through_stops().summary()["method"]
            assert re.fullmatch(r"freeze \(.*killed.*\)", method)
            checked(jvm, path, assert_blocks_are_whole)
            if cgroup.oom_kills() > kills:
                taken += 1
                tally["fork killed by the kernel: whole, by freeze"] += 1
            else:  # heapdump is stopped meanwhile, and a JVM that is short of CPUs copies slowly
                assert "lease ran out" in method
                tally["fork ended by its lease first: whole, by freeze"] += 1
        jvm.assert_finishes()


@pytest.mark.soak(share=0.01, usually=1)
@pytest.mark.parametrize("spare_tasks", [0, 1])
def test_the_last_tasks_go_just_before_the_fork(start_jvm, tmp_path, spare_tasks, rounds, tally):
    # These flags keep the JVM's own number of threads constant.
    path, flags = tmp_path / "out", ["-Xint", "-XX:+UseSerialGC", "-XX:+StartAttachListener"]
    with child_cgroup("pids") as cgroup, start_jvm("Busy", "in-place", flags=flags,
                                                   launcher=cgroup.launcher) as jvm:
        for _ in range(rounds):
            with Traced("-p", jvm.pid, "-o", path, at=[AFTER_THE_GUARDS]) as running:
                running.await_stop()
                cgroup.limit_tasks(len(procfs.threads(jvm.pid)) + spare_tasks)
                method = running.finish_through_stops().summary()["method"]
            assert re.fullmatch(r"freeze \(.*cannot fork.*\)", method)
            checked(jvm, path)
            cgroup.limit_tasks("max")
            tally["no spare tasks: the fork fails"] += 1
        jvm.assert_finishes()
