"""What the report makes of heaps that are built by hand: suspects, chains, threads and roots."""
import random

import pytest

from support.dumps.heap import REFERENCE
from support.dumps.synthetic import LONG, ROOT_TAGS, STRENGTHS, Model, encode, references
from support.reports import (FORMATS, MIB, assert_adds_up, group_path, only, output_of, report,
                             report_of, saved, step_names)

pytestmark = pytest.mark.quick

ARRAY_HEADER = 16


@pytest.fixture
def model():
    return Model()


def hold(model, node):
    model.define("p/Holder", statics={"HELD": node})


def path_to_payload(model, names):
    """A second, longer path keeps the links from retaining the payload."""
    model.define("p/Link", references(*sorted(set(names))))
    node = payload = model.primitives(MIB)
    for name in reversed(names):
        node = model.new("p/Link", **{name: node})
    model.root("jni_global", node)
    model.define("p/Detour", references("on"))
    node = payload
    for _ in range(len(names) + 1):
        node = model.new("p/Detour", on=node)
    model.root("jni_global", node)
    return payload


def chain_along(model, directory, names):
    payload = path_to_payload(model, names)
    chain = only(report_of(model, directory)["suspects"], class_="byte[]")["chain"]
    assert (chain["length"], chain["steps"][-1]["id"]) == (len(names), hex(payload.id))
    return chain


def test_a_long_list_is_blamed_on_its_head(model, tmp_path):
    model.define("p/Node", references("next"))
    head = None
    for _ in range(300_000):
        head = model.new("p/Node", next=head)
    hold(model, head)
    found = report(saved(tmp_path, encode(model, seed=1)), launcher=["prlimit", "--stack=1048576"])
    nodes, suspect = only(found["classes"], name="p.Node"), found["suspects"][0]
    assert (suspect["id"], suspect["retained_objects"]) == (hex(head.id), 300_000)
    assert suspect["retained"] == nodes["retained"] == nodes["shallow"] == 300_000 * 16
    assert step_names(suspect) == ["p.Holder.HELD"]


def test_a_long_list_that_is_linked_both_ways_and_held_at_both_ends(model, tmp_path):
    model.define("p/Node", references("next", "previous"))
    nodes = [model.new("p/Node") for _ in range(100_000)]
    for left, right in zip(nodes, nodes[1:]):
        left.values["next"], right.values["previous"] = right, left
    model.define("p/Deque", references("first", "last"))
    hold(model, model.new("p/Deque", first=nodes[0], last=nodes[-1]))
    suspect = report_of(model, tmp_path)["suspects"][0]
    assert (suspect["class"], suspect["retained_objects"]) == ("p.Deque", 100_001)


@pytest.mark.parametrize("names, steps", [
    ("aa", [(".a", 1), (".a", 1)]),
    ("aaa", [(".a", 3)]),
    ("x" + "a" * 50_000 + "y", [(".x", 1), (".a", 50_000), (".y", 1)]),
    ("aaaabbbbb", [(".a", 4), (".b", 5)]),
    ("x" + "ab" * 100 + "y", [(".x", 1), (".a.b", 100), (".y", 1)]),
    ("x" + "abcd" * 3 + "y", [(".x", 1), (".a.b.c.d", 3), (".y", 1)]),
    ("abcde" * 3, [(f".{name}", 1) for name in "abcde" * 3]),
], ids=["two", "three", "long", "two-runs", "period-2", "period-4", "period-5"])
def test_runs_are_folded(model, tmp_path, names, steps):
    chain = chain_along(model, tmp_path, names)
    assert [(step["name"], step["repeats"]) for step in chain["steps"]] == steps
    assert chain["omitted"] == 0


@pytest.mark.parametrize("length", [63, 65, 1000])
def test_a_chain_that_does_not_fold_loses_its_middle(model, tmp_path, length):
    names = [f"f{index % 7}" for index in range(length)]
    chain = chain_along(model, tmp_path, names)
    kept = [step["name"] for step in chain["steps"] if step["via"] != "omitted"]
    gaps = [index for index, step in enumerate(chain["steps"]) if step["via"] == "omitted"]
    assert (len(chain["steps"]), len(gaps)) == (min(length, 64), length > 64)
    assert len(kept) + chain["omitted"] == length
    for gap in gaps:
        assert 0 < gap < 63
        del names[gap:gap + chain["omitted"]]
    assert kept == [f".{name}" for name in names]


def test_a_collection_is_blamed_rather_than_its_array(model, tmp_path):
    model.define("java/util/ArrayList", references("elementData"))
    model.define("p/Service", references("items"))
    items = model.new("java/util/ArrayList",
                      elementData=model.array(model.primitives(1000) for _ in range(500)))
    hold(model, model.array([None, None, model.new("p/Service", items=items)]))
    suspect = report_of(model, tmp_path)["suspects"][0]
    assert (suspect["kind"], suspect["id"]) == ("object", hex(items.id))
    assert suspect["contents"][0] == {"class": "byte[]", "count": 500,
                                      "shallow": 500 * (ARRAY_HEADER + 1000)}
    assert [(step["via"], step["name"], step["class"]) for step in suspect["chain"]["steps"]] == [
        ("static", "p.Holder.HELD", "java.lang.Object[]"), ("element", "[2]", "p.Service"),
        ("field", ".items", "java.util.ArrayList")]


def test_many_small_objects_form_a_group(model, tmp_path):
    model.define("p/Session", references("data"))
    sessions = [model.root("jni_global", model.new("p/Session", data=model.primitives(size)))
                for size in [1000] * 300 + [2000] + [1000] * 300]
    found = report_of(model, tmp_path)
    group = found["suspects"][0]
    assert (group["kind"], group["class"], group["count"]) == ("group", "p.Session", 601)
    assert group["id"] == group["chain"]["root"]["id"] == hex(sessions[300].id)
    assert group["retained"] == only(found["classes"], name="p.Session")["retained"]
    assert group["retained_objects"] == 2 * 601


@pytest.mark.parametrize("strength", STRENGTHS)
def test_a_referent_is_retained_by_nothing(model, tmp_path, strength):
    model.define("p/Entry", references("value"), f"java/lang/ref/{strength.title()}Reference")
    hold(model, model.new("p/Entry", referent=model.primitives(MIB),
                          value=model.primitives(8000, LONG)))
    found = report_of(model, tmp_path)
    assert found["totals"][strength] == {"objects": 1, "size": ARRAY_HEADER + MIB}
    assert 8000 < only(found["classes"], name="p.Entry")["retained"] < 9000
    assert max(each["retained"] for each in found["suspects"]) < MIB


def test_a_field_that_is_only_called_referent_is_strong(model, tmp_path):
    model.define("p/WeakReference", references("referent"))
    hold(model, model.new("p/WeakReference", referent=model.primitives(MIB)))
    assert only(report_of(model, tmp_path)["classes"], name="p.WeakReference")["retained"] > MIB


@pytest.mark.parametrize("loader, is_root", [
    ("jdk/internal/loader/ClassLoaders$AppClassLoader", True),
    ("jdk/internal/loader/ClassLoaders$PlatformClassLoader", True),
    ("sun/misc/Launcher$AppClassLoader", True),
    ("sun/misc/Launcher$ExtClassLoader", True),
    ("java/net/URLClassLoader", False),
])
def test_only_the_jdks_own_loaders_make_their_classes_roots(model, tmp_path, loader, is_root):
    model.define(loader, references("classes"), "java/lang/ClassLoader")
    holder = model.define("p/Holder", statics={"HELD": model.primitives(MIB)}, sticky=False)
    holder.loader = model.root("jni_global", model.new(loader, classes=model.array([holder])))
    suspect = report_of(model, tmp_path)["suspects"][0]
    root = suspect["chain"]["root"]
    assert (root["kind"], root["id"]) == (("application_class", hex(holder.id)) if is_root
                                          else ("jni_global", hex(holder.loader.id)))


@pytest.mark.parametrize("id_size", [4, 8])
def test_roots_are_listed_by_kind(model, tmp_path, id_size):
    thread = model.thread("owner-1", stack=[model.frame("p/Main", "main")])
    kinds = [kind for kind in ROOT_TAGS if kind not in ("thread", "sticky_class")]
    for count, kind in enumerate(kinds, 1):
        for _ in range(count):
            model.root(kind, model.primitives(1000), thread)
    found = report_of(model, tmp_path, id_size=id_size)
    size = only(found["classes"], name="byte[]")["shallow"] / sum(range(len(kinds) + 1))
    assert {each["kind"] for each in found["roots"]} == set(ROOT_TAGS)
    for count, kind in enumerate(kinds, 1):
        assert only(found["roots"], kind=kind) == {"kind": kind, "count": count,
                                                   "retained": count * size}
    assert only(found["roots"], kind="sticky_class")["count"] == len(model.classes)


@pytest.mark.parametrize("kind, depth", [("java_frame", 1), ("jni_local", 0), ("jni_local", -1)])
def test_a_local_names_its_thread_and_frame(model, tmp_path, kind, depth):
    model.thread("other", stack=[model.frame("p/Other", "run")])
    thread = model.thread("owner-1", stack=[model.frame("p/Io", "read", "Io.java", -3),
                                            model.frame("p/Main$Job", "work", "Main.java", 42),
                                            model.frame("p/Main", "main", None, -1)])
    payload = model.root(kind, model.primitives(MIB), thread, depth)
    found = report_of(model, tmp_path)
    stack = [
        {"class": "p.Io", "method": "read", "file": "Io.java", "line": None, "native": True},
        {"class": "p.Main$Job", "method": "work", "file": "Main.java", "line": 42, "native": False},
        {"class": "p.Main", "method": "main", "file": None, "line": None, "native": False}]
    owner = only(found["threads"], name="owner-1")
    assert (owner["stack"], owner["id"]) == (stack, hex(thread.id)) and owner["retained"] > MIB
    assert found["suspects"][0]["chain"] == {
        "root": {"kind": kind, "class": "byte[]", "id": hex(payload.id), "thread": "owner-1",
                 "frame": stack[depth] if depth >= 0 else None},
        "application_field": None, "length": 0, "omitted": 0, "steps": []}


@pytest.mark.parametrize("size, kind_is_inferred", [(100, True), (30 * MIB, False)])
def test_a_failure_in_a_class_generator_suggests_metaspace_if_the_heap_is_empty(
        model, tmp_path, size, kind_is_inferred):
    model.thread("main", stack=[model.frame("java/lang/OutOfMemoryError", "<init>"),
                                model.frame("net/sf/cglib/core/ClassEmitter", "end_class"),
                                model.frame("p/Main", "main")])
    hold(model, model.primitives(size))
    first = report_of(model, tmp_path)["diagnosis"][0]
    assert first.startswith("Thread main ran out of memory")
    assert ("probably Metaspace" in first) == kind_is_inferred


def test_many_small_buffers_are_not_blamed_on_the_one_large_one(model, tmp_path):
    hold(model, model.primitives(8192))
    for i in range(3000):
        thread = model.thread(f"reader-{i}", stack=[model.frame("p/Main", "read")])
        model.root("java_frame", model.primitives(1000), thread, 0)
    [suspect] = [each for each in report_of(model, tmp_path)["suspects"]
                 if each["class"] == "byte[]"]
    assert suspect["count"] > 3000 and suspect["chain"]["root"]["frame"]["method"] == "read"


def test_a_static_is_named_rather_than_a_local_with_its_value(model, tmp_path):
    thread = model.thread("owner-1", stack=[model.frame("p/Main", "main")])
    hold(model, model.root("java_frame", model.primitives(MIB), thread))
    assert step_names(report_of(model, tmp_path)["suspects"][0]) == ["p.Holder.HELD"]


def test_the_failed_thread_is_shown_however_little_it_retains(model, tmp_path):
    error = model.frame("java/lang/OutOfMemoryError", "<init>")
    for index in range(100):
        model.root("java_frame", model.primitives(10_000),
                   model.thread(f"busy {index}", stack=[model.frame("p/Main", "work"), error]))
    model.thread("unlucky-1", stack=[error, model.frame("p/Main", "lastStraw")])
    found = report_of(model, tmp_path)
    assert only(found["threads"], failed=True)["name"] == "unlucky-1"
    for form in FORMATS:
        text = output_of(tmp_path / "heap.hprof", "--format", form, "--top", 2)
        assert "unlucky-1" in text and "lastStraw" in text, form


def test_a_name_without_a_string_is_masked_and_the_mask_explained(model, tmp_path):
    thread = model.thread("", stack=[model.frame("java/lang/OutOfMemoryError", "<init>")])
    thread.values["name"] = model.string("exec-7 /pay?card=4111").values["value"]
    path = saved(tmp_path, encode(model))
    text, whole = output_of(path), output_of(path, "--values")
    assert "Thread exec-7 * ran out" in text and "--values shows" in text and "card" not in text
    assert "Thread exec-7 /pay?card=4111 ran out" in whole and "--values shows" not in whole


def test_each_group_appears_once(model, tmp_path):
    top = model.group("top")
    first, second = model.group("twin", top), model.group("twin", top)
    for name, group in {"a": first, "b": first, "c": second, "d": model.group("low", second),
                        "e": None}.items():
        model.thread(name, group)
    found = report_of(model, tmp_path, "--values")
    threads = {each["name"]: each for each in found["threads"]}
    assert {name: group_path(found, each) for name, each in threads.items()} == {
        "a": ["top", "twin"], "b": ["top", "twin"], "c": ["top", "twin"],
        "d": ["top", "twin", "low"], "e": []}
    assert threads["a"]["group"] == threads["b"]["group"] != threads["c"]["group"]
    assert (len(found["thread_groups"]), found["thread_count"]) == (4, 5)


@pytest.mark.parametrize("form", FORMATS)
def test_groups_that_are_deep_or_their_own_ancestors(model, tmp_path, form):
    group = top = model.group("top")
    for _ in range(5000):
        group = model.group("nested", group)
    top.values["parent"] = group
    model.thread("lost-1", group)
    assert "lost-1" in output_of(saved(tmp_path, encode(model)), "--format", form)


def test_classes_are_in_java_spelling_and_apart_by_loader(model, tmp_path):
    for name in ("[[I", "[[[Lp/Outer$Inner;", "[LI;"):
        model.define(name)
        model.array([], name)
    twins = []
    for key in ("first", "second"):
        twins.append(model.define(key, {"größe": REFERENCE}))
        twins[-1].name = "p/Größe𝒳"
        model.new(key)
    found = report_of(model, tmp_path)
    assert sorted(each["name"] for each in found["classes"]) == [
        "I[]", "int[][]", "java.lang.Class", "p.Größe𝒳", "p.Größe𝒳", "p.Outer$Inner[][][]"]
    assert {hex(each.id) for each in twins} < {each["id"] for each in found["classes"]}


def test_references_to_nothing_are_ignored(model, tmp_path):
    """The JDK's dumps have them, to archived objects."""
    nowhere = random.Random(1).sample(range(8, 1 << 40, 8), 20)
    hold(model, model.array([*nowhere, model.primitives(MIB)]))
    model.root("jni_global", nowhere[0])
    found = report_of(model, tmp_path)
    assert_adds_up(found)
    assert found["totals"]["strong"]["objects"] == len(model.nodes)


@pytest.mark.parametrize("form", FORMATS)
def test_a_heap_without_roots(model, tmp_path, form):
    model.primitives(MIB)
    model.roots.clear()
    assert "byte[]" in output_of(saved(tmp_path, encode(model)), "--format", form)
