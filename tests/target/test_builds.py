"""What must hold on every build of a JDK: here on the early ones, and in scripts/matrix on all.

TEST_BUILD names the folder of a build to test instead.
"""
import os
import re
import subprocess
from itertools import cycle, islice
from pathlib import Path

import pytest

from support.command import run
from support.dumps import hprof
from support.dumps.exhaustion import assert_shows_the_failure, exhaust
from support.dumps.instant import assert_whole
from support.dumps.moving import RESTLESS, assert_frames_hold_their_tokens
from support.dumps.sample import assert_equals_the_jdks
from support.java.jdk import BETWEEN, COLLECTORS, EARLY_8, EARLY_21, READABLE_VERSIONS
from support.java.jdk_copy import public_directory
from support.listing import listed
from support.matrix import on_jdks
from support.supervised import only_failure, supervise
from support.system.protection import zgc_method
from support.waiting import wait_until

CHOSEN = os.environ.get("TEST_BUILD")
pytestmark = on_jdks(os.path.abspath(CHOSEN)) if CHOSEN else on_jdks(EARLY_8, EARLY_21, BETWEEN)


@pytest.fixture
def method(programs):
    return "fork" if programs.jdk.version in READABLE_VERSIONS else "jvm"


def test_check_foretells_the_method(sample, method):
    checked = run("check", "-p", sample.pid)
    assert (checked.status, listed(checked)[sample.pid]["method"]) == (0, method), checked.stdout
    summary = run("-p", sample.pid, "-z", 0, "-o", os.devnull).summary()
    assert summary["method"].split()[0] == method and "halted" not in summary, summary


@pytest.mark.parametrize("counters", ["-XX:+UsePerfData", "-XX:-UsePerfData"])
def test_another_temporary_directory(programs, start_jvm, counters):
    """A JDK that lacks the flag keeps to /tmp."""
    known = subprocess.run([programs.jdk.tool("java"), "-XX:+PrintFlagsFinal", "-version"],
                           capture_output=True, check=True).stdout
    with public_directory() as other:
        jvm = start_jvm("Sample", flags=["-XX:+IgnoreUnrecognizedVMOptions", counters,
                                         f"-XX:AltTempDir={other}"])
        run("-p", jvm.pid, "--method", "jvm", "-z", 0, "-o", os.devnull).summary()
        assert Path(other if b" AltTempDir " in known else "/tmp", jvm.attach_socket.name).exists()
        jvm.assert_unharmed()


def test_the_dump_equals_the_jdks(sample, method):
    # Without --all the JVM would collect first, and so move the objects.
    options = ["--all"] if method == "jvm" else []
    before = sample.own_dump()
    result = run("-p", sample.pid, "-z", 1, "-o", "-", *options)
    assert result.summary()["method"].split()[0] == method, result.stderr
    assert_equals_the_jdks(hprof.parse(result.stdout), before, sample.own_dump(), method)


def test_run_catches_an_out_of_memory_error(programs, tmp_path, method):
    result = supervise("-z", 1, command=exhaust(programs), cwd=tmp_path)
    assert result.status == 0 and b"survived" in result.stdout, result.stderr
    lines = only_failure(result).lines
    assert "file" in lines and lines["method"].startswith("jvm") == (method == "jvm"), lines
    heap = hprof.read(tmp_path / lines["file"])
    if method != "jvm":
        heap.assert_closed()
    assert_shows_the_failure(heap)


def test_a_busy_jvm_with_objects_that_were_taken_apart(start_jvm, method):
    jvm = start_jvm("Moving", flags=["-XX:-TieredCompilation", "-Ddepth=300"])

    def has_seen_enough():
        result = run("-p", jvm.pid, "-z", 1, "-o", "-")
        assert result.summary()["method"].split()[0] == method, result.stderr
        return method == "jvm" or assert_frames_hold_their_tokens(hprof.parse(result.stdout)) > 100

    wait_until(has_seen_enough, "the compiler has taken boxes apart")
    jvm.assert_finishes()


@pytest.mark.parametrize("collector", COLLECTORS)
def test_a_busy_jvm_is_halted_and_all_of_it_is_read(programs, start_jvm, collector, method):
    """What only helps a dump, such as the list of the heap's spaces, fails in silence."""
    attach = ["-XX:+DisableAttachMechanism"] if method == "fork" else []
    jvm = start_jvm("Busy", "churn", flags=[*programs.jdk.collector(collector), "-Xmn8m", *attach])
    result = run("-v", "-p", jvm.pid, "-z", 0, "-o", "-")
    assert result.status == 0, result.stderr
    assert not re.search("passed over: .*(cannot be read|does not describe)", result.stderr)
    if method == "fork":
        assert_whole(hprof.parse(result.stdout))
    jvm.assert_finishes()


def test_each_collector_that_moves_objects_meanwhile(programs, start_jvm, method):
    version = programs.jdk.version
    kinds = [("fork", ["-XX:+UseShenandoahGC"]),
             (zgc_method(), ["-XX:+UseZGC", "-XX:-ZGenerational"]),
             (zgc_method(), ["-XX:+UseZGC", "-XX:+ZGenerational"]),
             (zgc_method(), ["-XX:+UseZGC", "-XX:+ZStressRelocateInPlace"])]
    for promised, flags in kinds if version >= 21 else kinds[:2]:
        flags = [*programs.jdk.no_warnings, *RESTLESS, *flags]
        if subprocess.run([programs.jdk.tool("java"), *flags, "-version"],
                          capture_output=True).returncode:
            continue  # this build lacks it
        jvm = start_jvm("Moving", flags=[*flags, "-Ddepth=300"])
        wait_until(lambda: jvm.collections() > 4, "it has collected")
        wanted = ["jvm" if method == "jvm" else promised]
        if wanted == ["protect"] and version >= 17:
            wanted.append("freeze")  # for users who lack the rights
        for expected in islice(cycle(wanted), 8 if CHOSEN else len(wanted)):
            options = [] if expected == wanted[0] else ["--method", expected]
            result = run("-p", jvm.pid, "-z", 1, "-o", "-", *options)
            used = result.summary()["method"].split()[0]
            assert version < 17 or used == expected, result.stderr
            if used != "jvm":
                assert_frames_hold_their_tokens(hprof.parse(result.stdout))
        jvm.assert_finishes()
