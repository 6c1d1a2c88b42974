"""A dump equals the JDK's own dump of the same idle JVM."""
import copy
from collections import namedtuple

import pytest

from support.command import dump
from support.dumps import compare
from support.dumps.heap import DESCRIPTORS, REFERENCE
from support.java.jdk import MOVING_COLLECTORS, READABLE_COLLECTORS, VERSIONS
from support.java.jvm import Jvm
from support.matrix import collector_cases, on_jdks_with
from support.system.protection import zgc_method

Dumps = namedtuple("Dumps", "oracle restless heap frozen")
Variant = namedtuple("Variant", "flags versions", defaults=[VERSIONS])

VARIANTS = {
    "wide-oops": Variant(["-XX:-UseCompressedOops"]),
    "wide-class-pointers": Variant(["-XX:-UseCompressedClassPointers"]),
    "compact-headers": Variant(["-XX:+UseCompactObjectHeaders"], [25]),
    "aligned-16": Variant(["-XX:ObjectAlignmentInBytes=16"]),
    "no-cds": Variant(["-Xshare:off"]),
    "interpreter": Variant(["-Xint"]),
    "c1": Variant(["-XX:TieredStopAtLevel=1"]),
    "redefined": Variant(["-javaagent:{programs}/redefiner.jar"]),
}
CASES = sorted([*collector_cases([*READABLE_COLLECTORS, *MOVING_COLLECTORS]),
                *((version, name) for name, each in VARIANTS.items() for version in each.versions)])


def flags_of(setup, programs):
    if setup not in VARIANTS:
        return programs.jdk.collector(setup)
    return [*programs.jdk.no_warnings,
            *(flag.format(programs=programs.directory) for flag in VARIANTS[setup].flags)]


def take_dumps(programs, directory, setup):
    first_method = zgc_method() if "ZGC" in setup else "fork"
    with Jvm(programs, directory, "Sample", flags=[*flags_of(setup, programs), "-Xms256m"]) as jvm:
        before = jvm.own_dump()
        forked, frozen = (dump(jvm, method) for method in (first_method, "freeze"))
        restless = compare.restless(before, jvm.own_dump())
        jvm.assert_unharmed()
    assert len(restless) <= 20, "the JVM was not idle"
    return Dumps(before, restless, forked, frozen)


@pytest.fixture(scope="module")
def dumps(request, programs, tmp_path_factory):
    return take_dumps(programs, tmp_path_factory.mktemp("jvm"), getattr(request, "param", "g1"))


@pytest.fixture
def heap(dumps):
    return dumps.heap


@pytest.mark.every_jdk_with("g1")
@on_jdks_with("dumps", CASES, shared=True)
class TestInEverySetup:
    def test_every_object_equals_the_jdks(self, dumps, heap):
        assert compare.differences(dumps.oracle, heap, dumps.restless) == []

    def test_freeze_sees_what_fork_sees(self, dumps, heap):
        for part in ("objects", "classes"):
            forked, frozen = getattr(heap, part), getattr(dumps.frozen, part)
            assert {each for each in forked.keys() | frozen.keys()
                    if forked.get(each) != frozen.get(each)} <= dumps.restless
        compare.assert_same_stacks(dumps.oracle, dumps.frozen)

    def test_nothing_dangles_and_everything_has_a_root(self, heap):
        heap.assert_closed()

    def test_all_that_the_jdks_roots_reach_is_reached_by_ours(self, dumps, heap):
        lost = dumps.oracle.reachable - dumps.restless - heap.reachable
        assert [dumps.oracle.describe(each) for each in lost] == []

    def test_stack_traces_and_locals_are_the_jdks(self, dumps, heap):
        compare.assert_same_stacks(dumps.oracle, heap)
        names = {heap.thread_name(serial) for serial in heap.threads}
        assert {"main", "sleeping", "blocked", "parked ☕"} <= names and "finished" not in names

    def test_boot_classes_are_sticky(self, dumps, heap):
        ours = {root.id for root in heap.roots if root.kind == "sticky-class"}
        assert compare.sticky_classes(dumps.oracle) <= ours
        assert all(heap.classes[class_id].loader == 0 for class_id in ours)

    def test_values_are_those_of_the_program(self, heap):
        statics = heap.statics("Sample")
        expected = {"staticBoolean": 1, "staticByte": -2, "staticChar": ord("€"),
                    "staticShort": -300, "staticInt": -70000, "staticLong": 0x0102030405060708}
        assert {name: statics[name] for name in expected} == expected
        fields = heap.fields(statics["derived"])
        expected = {"tiny": -1, "hidden": 2, "large": -2**63 + 3, "self": statics["derived"],
                    "floatNan": 0x7FC00000, "doubleNan": 0x7FF8000000000000}
        assert {name: fields[name] for name in expected} == expected
        assert heap.string(fields["größe"]) == "grüße, 世界"

    def test_every_primitive_array_type_has_a_class(self, heap):
        names = {each.name for each in heap.classes.values()}
        assert {"[" + descriptor for descriptor in DESCRIPTORS.values()} <= names

    def test_object_arrays_ascend_so_that_mat_can_infer_the_reference_size(self, heap):
        arrays = [array for array, each in heap.objects.items() if each.element_type == REFERENCE]
        assert arrays == sorted(arrays)


@on_jdks_with("dumps", [(version, "redefined") for version in VERSIONS], shared=True)
def test_old_versions_of_a_method_and_hidden_classes_hold_their_objects(heap):
    for name in ("version 1", "version 2", "version 3"):
        [held] = heap.held[name]
        [root] = heap.roots_of(held)
        assert heap.thread_name(root.thread) == name
        assert heap.threads[root.thread].frames[root.depth].method == "stay"
    hidden = heap.classes[heap.objects[heap.statics("Redefiner")["hidden"]].class_id]
    assert hidden.name.startswith("Plugin")
    assert [heap.statics(hidden.name)["state"]] == heap.held["a hidden class's static"]


@pytest.mark.quick
def test_the_comparison_notices_a_changed_a_missing_and_an_invented_object(dumps):
    damaged = copy.copy(dumps.oracle)
    damaged.objects = dict(damaged.objects)
    changed, missing = damaged.instances("Sample$Link")[:2]
    damaged.objects[changed] = damaged.objects[8] = damaged.objects.pop(missing)
    faults = compare.differences(dumps.oracle, damaged)
    assert sorted(int(fault.split()[1], 16) for fault in faults) == sorted([8, changed, missing])
