"""A dump equals the JDK's own dump of the same idle JVM."""
import copy
from collections import namedtuple

import pytest

from support import compare
from support.command import METHODS, dump
from support.heap import DESCRIPTORS, REFERENCE
from support.jdk import COLLECTORS
from support.jvm import Jvm

Dumps = namedtuple("Dumps", "oracle restless by_method")


@pytest.fixture(scope="module", params=COLLECTORS)
def dumps(request, programs, tmp_path_factory):
    flags = [COLLECTORS[request.param], "-Xms256m"]
    with Jvm(programs, tmp_path_factory.mktemp("jvm"), "Sample", flags=flags) as jvm:
        before = jvm.own_dump()
        by_method = {method: dump(jvm, method) for method in METHODS}
        restless = compare.restless(before, jvm.own_dump())
        jvm.assert_unharmed()
    assert len(restless) <= 20, "the JVM was not idle"
    return Dumps(before, restless, by_method)


@pytest.fixture(params=METHODS)
def heap(request, dumps):
    return dumps.by_method[request.param]


def test_every_object_equals_the_jdks(dumps, heap):
    assert compare.differences(dumps.oracle, heap, dumps.restless) == []


def test_nothing_dangles_and_everything_has_a_root(heap):
    heap.assert_closed()


def test_all_that_the_jdks_roots_reach_is_reached_by_ours(dumps, heap):
    lost = dumps.oracle.reachable - dumps.restless - heap.reachable
    assert [dumps.oracle.describe(each) for each in lost] == []


def test_stack_traces_and_locals_are_the_jdks(dumps, heap):
    compare.assert_same_stacks(dumps.oracle, heap)
    names = {heap.thread_name(serial) for serial in heap.threads}
    assert {"main", "sleeping", "blocked", "parked ☕"} <= names and "finished" not in names


def test_boot_classes_are_sticky(dumps, heap):
    ours, theirs = ({root.id for root in each.roots if root.kind == "sticky-class"}
                    for each in (heap, dumps.oracle))
    assert theirs <= ours
    assert all(heap.classes[class_id].loader == 0 for class_id in ours)


def test_values_are_those_of_the_program(heap):
    statics = heap.statics("Sample")
    expected = {"staticBoolean": 1, "staticByte": -2, "staticChar": ord("€"), "staticShort": -300,
                "staticInt": -70000, "staticLong": 0x0102030405060708}
    assert {name: statics[name] for name in expected} == expected
    fields = heap.fields(statics["derived"])
    expected = {"tiny": -1, "hidden": 2, "large": -2**63 + 3, "self": statics["derived"],
                "floatNan": 0x7FC00000, "doubleNan": 0x7FF8000000000000}
    assert {name: fields[name] for name in expected} == expected
    assert heap.string(fields["größe"]) == "grüße, 世界"


def test_every_primitive_array_type_has_a_class(heap):
    names = {each.name for each in heap.classes.values()}
    assert {"[" + descriptor for descriptor in DESCRIPTORS.values()} <= names


def test_object_arrays_ascend_so_that_mat_can_infer_the_reference_size(heap):
    arrays = [array for array, each in heap.objects.items() if each.element_type == REFERENCE]
    assert arrays == sorted(arrays)


def test_the_comparison_notices_a_changed_a_missing_and_an_invented_object(dumps):
    damaged = copy.copy(dumps.oracle)
    damaged.objects = dict(damaged.objects)
    changed, missing = damaged.instances("Sample$Link")[:2]
    damaged.objects[changed] = damaged.objects[8] = damaged.objects.pop(missing)
    faults = compare.differences(dumps.oracle, damaged)
    assert sorted(int(fault.split()[1], 16) for fault in faults) == sorted([8, changed, missing])
