"""Frames that an idle program seldom has: stubs, upcalls, breakpoints, and real code under load."""
import os
import re
import subprocess

import pytest

from support.command import dump, run
from support.matrix import on_every_jdk, on_jdks
from support.paths import TESTS

COMPILED_CALLER = ["-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=quiet",
                   "-XX:CompileCommand=compileonly,Resolving::call"]


def holding_methods(heap, label):
    return [{heap.threads[root.thread].frames[root.depth].method
             for root in heap.roots_of(held) if root.kind == "java-frame"}
            for held in heap.held[label]]


@on_every_jdk
@pytest.mark.parametrize("flags", [["-Xint"], COMPILED_CALLER], ids=["interpreted", "compiled"])
def test_a_call_that_is_being_resolved_holds_its_arguments(start_jvm, flags):
    jvm = start_jvm("Resolving", flags=flags)
    assert holding_methods(dump(jvm, "fork"), "argument") == [{"call"}] * 6


@on_every_jdk
def test_a_debuggers_breakpoint_hides_no_instruction(start_jvm):
    jvm = start_jvm("Resolving", ready=False, flags=[
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0"])
    port = re.search(r"\d+$", jvm.read_line())[0]
    jvm.expect("ready")
    with subprocess.Popen([jvm.jdk.tool("jdb"), "-attach", f"127.0.0.1:{port}"], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as debugger:
        print("stop in Resolving.call", file=debugger.stdin, flush=True)
        assert any("Set breakpoint" in line for line in debugger.stdout)
        heap = dump(jvm, "fork")
    assert holding_methods(heap, "argument") == [{"call"}] * 6


@on_jdks(21, 25)
def test_the_frames_below_a_foreign_upcall_are_found(programs, start_jvm):
    # The API is a preview in 21, which only that very JDK can compile.
    preview = ["--enable-preview"] if programs.jdk.version == 21 else []
    subprocess.run([programs.jdk.tool("javac"), *preview, "--release", str(programs.jdk.version),
                    "-cp", programs.directory, "-d", programs.directory,
                    TESTS / "java/upcall/Upcall.java"], check=True)
    jvm = start_jvm("Upcall", flags=[*preview, "--enable-native-access=ALL-UNNAMED"])
    assert holding_methods(dump(jvm, "fork"), "below-upcall") == [{"sort"}]


@on_every_jdk
@pytest.mark.parametrize("flags", [[], ["-XX:+DisableAttachMechanism"]], ids=["asked", "halted"])
def test_real_code_under_load_has_only_sound_roots(start_jvm, flags, rounds):
    # A root that is no object fails the dump, so success is the check.
    jvm = start_jvm("Workload", flags=flags)
    for _ in range(rounds):
        result = run("-p", jvm.pid, "--method", "fork", "-z", 0, "-o", os.devnull)
        assert result.summary()["method"] == "fork"
    jvm.assert_unharmed()
