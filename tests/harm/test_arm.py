"""aarch64, in an emulated machine. One boot runs every scenario of tests/guest/arm.

TEST_ARM names the folder of another guest from scripts/fetch-arm. That one gets more rounds, the
collectors that move objects meanwhile, and a SIGKILL at each request to ptrace.
"""
import json
import os
import subprocess
from pathlib import Path

import pytest

from support.command import run
from support.dumps import cores, hprof
from support.dumps.exhaustion import assert_shows_the_failure
from support.dumps.instant import assert_whole
from support.dumps.moving import RESTLESS, assert_frames_hold_their_tokens
from support.dumps.sample import assert_equals_the_jdks, assert_is_sample
from support.java.jdk import CACHE
from support.java.jvm import Jvm
from support.listing import listed
from support.natives import own_pages, resident_by_kind
from support.reports import MIB, report
from support.supervised import only_failure
from support.system import guest
from support.system.guest import assert_answered, recorded
from support.system.protection import kernel_can_protect

pytestmark = pytest.mark.guest
scratch = cores.scratch

IS_THOROUGH = "TEST_ARM" in os.environ
UNPACKED = Path(os.environ.get("TEST_ARM", CACHE.parent / "arm")).resolve()
ROUNDS = 3 if IS_THOROUGH else 1
STEPS = ({"first_step": "start", "stride": 1} if IS_THOROUGH
         else {"first_step": "hijack", "stride": 9})
WRITE_REGISTERS = "0x4205"  # PTRACE_SETREGSET


@pytest.fixture(scope="module")
def version():
    if not (UNPACKED / ".complete").exists():
        pytest.skip("needs the guest that scripts/fetch-arm fetches")
    return int((UNPACKED / ".complete").read_text())


@pytest.fixture(scope="module")
def collectors(version):
    """Their flags, by the method and a name."""
    found = {"protect-zgc": ["-XX:+UseZGC", "-XX:+ZGenerational"],
             "freeze-zgc": ["-XX:+UseZGC", "-XX:+ZGenerational"],
             "fork-shenandoah": ["-XX:+UseShenandoahGC"]}
    return {name: [*flags, *RESTLESS] for name, flags in found.items()
            if version >= 17 and IS_THOROUGH}


@pytest.fixture(scope="module")
def results(programs, tmp_path_factory, version, collectors):
    return guest.run_on_arm(programs, tmp_path_factory.mktemp("arm"), UNPACKED, version >= 21,
                            collectors=collectors, rounds=ROUNDS, **STEPS)


def dumped(results, name, method):
    summary = recorded(results, name).summary()
    assert summary["method"].split()[0] == method, summary
    assert ("halted" in summary) == (name == "halted"), summary
    return hprof.read(results / f"{name}.hprof")


def test_check_foretells_a_fork_and_the_listener_starts(results):
    assert [entry["method"] for entry in listed(recorded(results, "check")).values()] == ["fork"]
    assert_is_sample(dumped(results, "first", "fork"))


@pytest.mark.parametrize("method", ["fork", "freeze"])
def test_a_dump_equals_the_jdks(results, method):
    assert_equals_the_jdks(dumped(results, method, method), dumped(results, "before", "jvm"),
                           dumped(results, "after", "jvm"))


def test_its_core_is_read_on_this_cpu(results):
    assert_is_sample(cores.dump_core(results / "core", "--sysroot", UNPACKED / "root")[1])


def test_a_core_of_this_cpu_is_read_on_aarch64(programs, scratch, version):
    with Jvm(programs, scratch, "Sample", **cores.small()) as jvm:
        core = cores.gcore(jvm.pid, scratch)
    result = run("--core", core, "-z", 0, "-o", "-", launcher=["qemu-aarch64"],
                 binary=guest.ARM_BINARY)
    assert result.summary()["method"] == "core"
    assert hprof.parse(result.stdout).objects == cores.dump_core(core)[1].objects


def test_compiled_frames_of_a_busy_jvm(results):
    for done in range(ROUNDS):
        assert_frames_hold_their_tokens(dumped(results, f"busy-{done}", "fork"))
    assert_answered(results, "busy", "right")


def test_the_jvm_survives_our_death_at_every_step(results):
    requests = {path.stem: path.read_text().split() for path in results.glob("*.requests")}
    for name in requests:
        assert_answered(results, name)
    # It has died just before it wrote the thread's registers, and just after.
    assert {1, 2} <= {len(each) - each.index(WRITE_REGISTERS) for each in requests.values()
                      if WRITE_REGISTERS in each}
    dumped(results, "survivor", "fork").assert_closed()
    assert (results / "survivor.children").read_text() == ""
    assert_answered(results, "survivor")


def test_a_jvm_that_is_halted_behind_a_seccomp_filter(results):
    assert_whole(dumped(results, "halted", "fork"))
    assert_answered(results, "halted", "right")


def test_a_fork_within_a_budget(results):
    dumped(results, "budget", "fork").assert_closed()
    assert "memory" in recorded(results, "budget").summary()
    assert "oom_kill 0" in (results / "budget.events").read_text().splitlines()


def test_leaks(results, version):
    result = recorded(results, "leaks")
    if version == 8:
        result.assert_error(result.status or 1, "JDK 11")
    else:
        assert result.status == 0, result.stderr
        assert json.loads(result.stdout)["leaks"][0]["site"]["method"] == "large"
    assert_answered(results, "leaks")


def test_the_jvms_kinds_are_those_of_native_memory_tracking(results, version):
    page = int((results / "page-size").read_text())
    pages = set().union(*(own_pages(int(path.name) * page, path.read_bytes(), page)
                          for path in (results / "pagemap").iterdir()))
    expected = resident_by_kind(pages, (results / "tracking").read_text(), version, page)
    found = report(results / "tracked.hprof")["memory"]
    assert expected["heap"] > 60 * MIB and expected["collector"] > MIB
    for kind in "heap", "collector", "classes", "code", "stacks":
        assert found["kinds"][kind] == pytest.approx(expected[kind], abs=MIB), (kind, found)
    assert found["kinds"]["rest"] < found["resident"] / 100
    assert (found["allocator"], found["faults"], found["no_owners"]) == ("glibc", 0, None)


def test_the_hook_and_run(results):
    assert_shows_the_failure(dumped(results, "hook", "freeze"))
    assert only_failure(recorded(results, "run")).lines["method"] == "fork"
    assert_shows_the_failure(hprof.read(results / "run.hprof"))


def test_the_guest_is_of_the_other_cpu_and_has_the_collectors_asked_for(results, collectors):
    assert b"AArch64" in subprocess.check_output(["readelf", "--file-header", results / "core"])
    can_protect = kernel_can_protect((results / "kernel").read_text(), "aarch64")
    for name in collectors:
        method = name.split("-")[0]
        if method == "protect" and not can_protect:
            assert "userfaultfd cannot protect" in recorded(results, f"{name}-0").stderr
            method = "freeze"
        for done in range(ROUNDS):
            assert_frames_hold_their_tokens(dumped(results, f"{name}-{done}", method))
        assert_answered(results, name, "right")
