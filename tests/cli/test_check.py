"""`heapdump check` foretells what a dump would do, and touches nothing."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support.command import DENIED, NO_JVM, run, without_leak_check
from support.java.jdk import COLLECTORS
from support.listing import listed
from support.matrix import on_jdks
from support.system import procfs
from support.system.protection import zgc_method
from support.system.tracer import traced
from support.waiting import wait_until

NO_ATTACH = "-XX:+DisableAttachMechanism"
PTRACE_PROBE = f"ptrace(PTRACE_SEIZE, {2**31 - 1},"  # no process can have this pid


def assert_foretold(jvm, method, *options, status=0, **settings):
    checked = run("check", "-p", jvm.pid, *options, **settings)
    [entry] = listed(checked).values()
    assert (entry["method"], checked.status) == (method, status), entry
    assert entry["why"] and ("remedy" in entry) == (method == "none")
    dumped = run("-p", jvm.pid, "-z", 0, "-o", os.devnull, *options, **settings)
    assert dumped.status == status, dumped.stderr
    assert status or dumped.summary()["method"].split()[0] == method
    return entry


def test_it_lists_every_jvm_and_nothing_else(programs, start_jvm):
    jvms = {name: start_jvm("Ballast", 1, flags=[flag]) for name, flag in COLLECTORS.items()}
    result = run("check")
    entries = listed(result, {jvm.pid for jvm in jvms.values()})
    assert (result.status, result.stderr) == (0, "") and os.getpid() not in entries
    for name, jvm in jvms.items():
        assert re.fullmatch(rf"Ballast  JDK (1\.)?{programs.jdk.version}(?!\d)\S*, (?i:{name})",
                            entries[jvm.pid]["title"])
        assert entries[jvm.pid]["method"] == "fork"


def test_it_sends_no_signal_does_not_trace_and_does_not_connect(programs, unreadable, start_jvm,
                                                                tmp_path):
    for kind in programs, unreadable:
        jvm, log = start_jvm("Ballast", 1, programs=kind), tmp_path / "calls"
        calls = "ptrace,kill,tkill,tgkill,pidfd_send_signal,connect,process_vm_writev,pwrite64"
        result = run("check", "-p", jvm.pid, env=without_leak_check(),
                     launcher=["strace", "-fqq", "-e", f"trace={calls}", "-e", "signal=none",
                               "-o", log])
        assert result.status == 0
        assert [call for call in log.read_text().splitlines() if PTRACE_PROBE not in call] == []
        assert not jvm.attach_socket.exists()
        jvm.assert_unharmed()


@pytest.mark.parametrize("flags, options, method", [
    ([], [], "fork"),
    (["-XX:-UsePerfData"], [], "fork"),
    ([NO_ATTACH], [], "fork"),
    (["-XX:+UseShenandoahGC"], [], "fork"),
    (["-XX:+UseZGC"], [], zgc_method()),
    ([], ["--method", "freeze"], "freeze"),
    ([], ["--method", "jvm"], "jvm"),
])
def test_the_method_is_the_one_that_runs(start_jvm, flags, options, method):
    assert_foretold(start_jvm("Ballast", 1, flags=flags), method, *options)


@pytest.mark.parametrize("flags, options, method, status", [
    ([], [], "jvm", 0),
    ([], ["--redact"], "none", NO_JVM),
    ([], ["--method", "fork"], "none", NO_JVM),
    ([NO_ATTACH], [], "none", NO_JVM),
])
def test_a_collector_that_we_cannot_read(unreadable, start_jvm, flags, options, method, status):
    jvm = start_jvm("Ballast", 1, flags=flags, programs=unreadable)
    assert_foretold(jvm, method, *options, status=status)


def test_a_filter_is_mentioned_since_only_a_tracer_could_read_it(start_jvm, confine):
    jvm = start_jvm("Ballast", 1, launcher=[confine, "kill-on-fork"])
    result = run("check", "-p", jvm.pid)
    assert result.status == 0 and re.search("freeze.*seccomp", listed(result)[jvm.pid]["why"])


def test_a_stopped_jvm(start_jvm):
    jvm = start_jvm("Ballast", 1)
    os.kill(jvm.pid, signal.SIGSTOP)
    try:
        wait_until(lambda: procfs.state(jvm.pid) == "T", "it has stopped")
        assert_foretold(jvm, "freeze")
    finally:
        os.kill(jvm.pid, signal.SIGCONT)


def test_a_traced_jvm(sample):
    with traced(sample):
        assert_foretold(sample, "jvm")
        assert_foretold(sample, "none", "--method", "fork", status=DENIED)


@pytest.mark.needs_root
def test_another_users_jvm(sample, as_nobody):
    assert assert_foretold(sample, "none", status=DENIED, **as_nobody)["title"] == "Sample"


@pytest.mark.needs_root
@on_jdks(17)
def test_no_argument_is_taken_for_the_main_class(programs, as_nobody, tmp_path):
    java, *words = programs.command("Growing")
    (tmp_path / "words").write_text(" ".join(map(str, words)))
    with subprocess.Popen([java, f"@{tmp_path}/words", "secret"], stdin=-1, stdout=-1) as jvm:
        jvm.stdout.readline()
        assert listed(run("check", "-p", jvm.pid, **as_nobody))[jvm.pid]["title"] == ""


def test_what_is_no_jvm():
    never_a_pid = int(Path("/proc/sys/kernel/pid_max").read_text())
    assert [run("check", "-p", pid).status for pid in (never_a_pid, os.getpid())] == [NO_JVM] * 2
