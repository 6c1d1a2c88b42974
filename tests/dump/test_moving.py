"""Shenandoah and ZGC, while they move objects. tests/java/dump/Moving.java has the rules."""
import time
from itertools import count, product

import pytest

from support.command import FAILED, NO_JVM, dump, run
from support.dumps import cores, hprof
from support.dumps.instant import assert_plugins_are_whole
from support.dumps.moving import (RESTLESS, assert_frames_hold_their_tokens,
                                  assert_no_token_is_doubled)
from support.java.jdk import MOVING_COLLECTORS
from support.java.jvm import Jvm
from support.java.stopping import stopped
from support.leaks import leaks_in, on, start_leaking
from support.matrix import collector_cases, on_jdks_with
from support.system.protection import zgc_method, zgc_methods
from support.waiting import wait_until

scratch = cores.scratch

MOST_EXTRA_ROUNDS = 300
# One case of each way to resolve a reference.
EACH_KIND = [(21, "Shenandoah"), (17, "ZGC"), (25, "ZGC")]
each_kind = on_jdks_with("collector", EACH_KIND)


def method_under(collector):
    return zgc_method() if "ZGC" in collector else "fork"


def methods_under(collector):
    return zgc_methods() if "ZGC" in collector else ["fork"]


def asking_for(method, collector):
    return [] if method == method_under(collector) else ["--method", method]


def start_moving(programs, start_jvm, collector, *flags):
    jvm = start_jvm("Moving", flags=[*programs.jdk.collector(collector), *RESTLESS, *flags])
    wait_until(lambda: jvm.collections() > 4, "it has collected")
    return jvm


def dump_while_objects_move(jvm, collector, check, chance, rounds, tally):
    for method in methods_under(collector):
        dump_by(method, jvm, collector, check, chance, rounds, tally)
    jvm.assert_finishes()


def dump_by(method, jvm, collector, check, chance, rounds, tally):
    """Goes on until some dump has had references to resolve."""
    moved = 0
    for done in count():
        if done >= rounds and moved:
            return
        assert done < rounds + MOST_EXTRA_ROUNDS, "no dump came while objects were moving"
        time.sleep(0.04 * chance.random())
        result = run("-p", jvm.pid, "-v", "-z", 1, "-o", "-", *asking_for(method, collector))
        assert result.status == 0, result.stderr
        assert f"  method   {method}" in result.stderr, result.stderr
        has_moved = "objects have left" in result.stderr
        moved += has_moved
        if done < rounds or has_moved:
            with stopped(jvm):
                check(hprof.parse(result.stdout))
            tally[f"under {collector}: {'with' if has_moved else 'without'} moved objects"] += 1
            tally[f"under {collector}: tried again"] += result.stderr.count("trying again")


@pytest.mark.soak(share=0.5, usually=3)
@pytest.mark.every_jdk_with("Shenandoah")
@on_jdks_with("collector", collector_cases(["Shenandoah", "Shenandoah-generational"]))
def test_shenandoah(programs, start_jvm, collector, chance, rounds, tally):
    dump_while_objects_move(start_moving(programs, start_jvm, collector), collector,
                            assert_frames_hold_their_tokens, chance, rounds, tally)


@pytest.mark.soak(share=0.5, usually=3)
@pytest.mark.every_jdk_with("ZGC")
@on_jdks_with("collector", collector_cases(["ZGC", "ZGC-generational"]))
def test_zgc(programs, start_jvm, collector, chance, rounds, tally):
    dump_while_objects_move(start_moving(programs, start_jvm, collector), collector,
                            assert_frames_hold_their_tokens, chance, rounds, tally)


@pytest.mark.soak(share=0.1, usually=3)
@pytest.mark.every_jdk_with("ZGC")
@on_jdks_with("collector", [(17, "ZGC"), (25, "ZGC")])
def test_zgc_slides_objects_within_their_pages(programs, start_jvm, collector, chance, rounds,
                                               tally):
    jvm = start_moving(programs, start_jvm, collector, "-XX:+ZStressRelocateInPlace")
    dump_while_objects_move(jvm, collector, assert_frames_hold_their_tokens, chance, rounds, tally)


@pytest.mark.soak(share=0.15, usually=2)
@each_kind
def test_a_jvm_that_is_halted(programs, start_jvm, collector, chance, rounds, tally):
    jvm = start_moving(programs, start_jvm, collector, "-XX:+DisableAttachMechanism")
    dump_while_objects_move(jvm, collector, assert_no_token_is_doubled, chance, rounds, tally)


@pytest.mark.soak(share=0.15, usually=3)
@each_kind
def test_classes_are_being_unloaded(programs, start_jvm, collector, rounds):
    jvm = start_jvm("Unloading", flags=programs.jdk.collector(collector))
    wait_until(jvm.unloaded_classes, "classes are unloaded")
    for method, _ in product(methods_under(collector), range(rounds)):
        heap = dump(jvm, method)
        heap.assert_closed()
        assert_plugins_are_whole(heap)
    jvm.assert_unharmed()


@each_kind
def test_redaction_keeps_the_references(programs, start_jvm, collector):
    jvm = start_moving(programs, start_jvm, collector)
    for method in methods_under(collector):
        heap = dump(jvm, method, "--redact")
        heap.assert_closed()
        assert {heap.fields(token)["serial"] for token in heap.instances("Moving$Token")} == {0}
        assert "climber 0" in {heap.thread_name(serial) for serial in heap.threads}


@each_kind
def test_leaks_finds_samples_that_have_moved(programs, start_jvm, tmp_path, collector):
    jvm = start_leaking(start_jvm, *programs.jdk.collector(collector), *RESTLESS)
    requests = [on("leaker", "kilobyte", 2048), on("leaker", "garbage", 4096), "collect"]
    for method in methods_under(collector):
        found = leaks_in(jvm, requests, "--dump", tmp_path / method, *asking_for(method, collector))
        assert found["method"] == method
        leak = found["leaks"][0]
        assert leak["site"]["method"] == "kilobyte" and leak["samples"] > 200
        hprof.read(tmp_path / method).assert_closed()


@each_kind
def test_a_core_is_read_exactly_or_refused(programs, scratch, collector):
    # From the kernel, since gcore would write out all the address space that ZGC reserves.
    options = cores.small_for_the_kernel(*programs.jdk.collector(collector), *RESTLESS,
                                         "-Ddepth=300")
    for attempt in range(10):
        directory = scratch / str(attempt)
        directory.mkdir()
        with Jvm(programs, directory, "Moving", **options) as jvm:
            wait_until(lambda: jvm.collections() > 4, "it has collected")
            result = run("--core", cores.abort(jvm), "-z", 1, "-o", "-")
        if result.status == 0:
            assert_no_token_is_doubled(hprof.parse(result.stdout))
            return
        result.assert_error(FAILED, "inside a garbage collection")
    pytest.fail("every core was refused")


@on_jdks_with("collector", [case for case in collector_cases(MOVING_COLLECTORS) if "ZGC" in case])
def test_zgc_cannot_be_forked(programs, start_jvm, collector):
    jvm = start_jvm("Ballast", 1, flags=programs.jdk.collector(collector))
    run("-p", jvm.pid, "-o", "-", "--method", "fork").assert_error(NO_JVM, "shared memory")
