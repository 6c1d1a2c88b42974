"""`heapdump leaks`: what it cannot do, it says, with the cause."""
import json
import os
import pty

import pytest

from support.command import NO_JVM, OUTPUT, USAGE, run
from support.leaks import (Sampling, assert_finds_a_leak, leak_at, leaking_jvm, on,
                           on_sampling_jdks, other_profiler, parsed, sampled, start_leaking, tell)
from support.matrix import on_jdks


@pytest.fixture(scope="module")
def jvm(programs, tmp_path_factory):
    with leaking_jvm(programs, tmp_path_factory) as jvm:
        yield jvm


def attempt(jvm, *arguments, **options):
    """A refusal that waited for the end of the period would exhaust the test's patience."""
    return run("leaks", "-p", jvm.pid, "--duration", "10m", *arguments, **options)


def assert_refused(jvm, cause):
    result = attempt(jvm)
    result.assert_error(NO_JVM, cause)
    assert result.stdout == b""
    jvm.assert_unharmed()


@on_jdks(8)
def test_a_jdk_without_the_event(start_jvm):
    assert_refused(start_jvm("Leaking"), "JDK 11")


@on_sampling_jdks
def test_dynamic_agents_are_disabled(start_jvm):
    assert_refused(start_jvm("Leaking", flags=["-XX:-EnableDynamicAgentLoading"]), "dynamic")


def test_attach_is_disabled(start_jvm):
    assert_refused(start_leaking(start_jvm, "-XX:+DisableAttachMechanism"), "attach")


@on_sampling_jdks
def test_another_profiler_holds_the_capability(programs, start_jvm):
    jvm = start_leaking(start_jvm, f"-agentpath:{other_profiler(programs)}")
    for _ in range(2):
        assert_refused(jvm, "another profiler")


@on_jdks(11, 25)
def test_a_second_run_does_not_disturb_the_first(start_jvm):
    jvm = start_leaking(start_jvm)
    with Sampling(jvm, "--interval", "4k", "--format", "json") as first:
        tell(jvm, on("leaker", "large", 8))
        attempt(jvm, "--interval", "1G", "--thread", "none").assert_error(NO_JVM, "already")
        tell(jvm, on("leaker", "large", 8))
        assert leak_at(parsed(first.stop()), "large")["samples"] == 16
    assert_finds_a_leak(jvm)


def test_a_process_that_is_no_jvm():
    run("leaks", "-p", os.getpid()).assert_error(NO_JVM, "JVM")


@pytest.mark.parametrize("option", ["-o", "--dump"])
def test_a_file_is_replaced_only_by_force(jvm, tmp_path, option):
    path = tmp_path / "precious"
    path.write_text("precious")
    attempt(jvm, option, path).assert_error(OUTPUT, "exists")
    assert path.read_text() == "precious"
    sampled(jvm, [], option, path, "-f")
    assert path.read_bytes() != b"precious" and os.listdir(tmp_path) == [path.name]


def test_a_recording_does_not_go_to_a_terminal(jvm):
    screen, terminal = pty.openpty()
    with open(screen, "rb"), open(terminal, "wb"):
        attempt(jvm, "--format", "jfr", stdout=terminal).assert_error(OUTPUT, "terminal")


@pytest.mark.parametrize("text, size", [("1k", 1 << 10), ("1G", 1 << 30)])
def test_the_extreme_intervals(jvm, text, size):
    result = sampled(jvm, [on(text, "garbage", 100)], "--format", "json", interval=text)
    assert json.loads(result.stdout)["interval"] == size


@pytest.mark.parametrize("arguments, cause", [
    *((["--interval", value], "--interval") for value in ("0", "1023", "1025M", "-4k", "often")),
    *((["--duration", value], "--duration") for value in ("", "-1", "soon")),
    (["--format", "html"], "html"),
    (["--top", "0"], "--top"),
    (["--thread"], "--thread"),
    (["--thread", "web"] * 65, "--thread|64"),
    (["-z", "1"], "only with a dump"),
    (["--redact"], "only with a dump"),
    (["--core", "core"], "--core"),
    (["stray"], "stray"),
], ids=lambda value: " ".join(value[:2]) if isinstance(value, list) else "")
def test_a_malformed_command_line(jvm, arguments, cause):
    attempt(jvm, *arguments).assert_error(USAGE, cause)


def test_it_needs_a_pid():
    run("leaks").assert_error(USAGE, "-p|pid|JVM")


def test_help_names_the_command_and_its_options():
    assert b"heapdump leaks" in run("--help").stdout
    text = run("leaks", "--help").stdout.decode()
    assert all(word in text for word in ("--duration", "--interval", "--thread", "--dump", "jfr"))
