"""`diff` names the holder that grew, although its objects have moved."""
import re

import pytest

from support.browser import Browser
from support.command import FAILED, GREW, USAGE, run
from support.dumps.naive import random_model
from support.dumps.synthetic import Model, encode
from support.java.jvm import Jvm
from support.matrix import on_jdks
from support.reports import FORMATS, MIB, assert_inert, document_of, only, report, saved


@pytest.fixture(scope="module")
def stages(programs, tmp_path_factory):
    """Dumps from before and after the map gains sessions, and after each session has grown."""
    directory = tmp_path_factory.mktemp("dumps")
    with Jvm(programs, tmp_path_factory.mktemp("jvm"), "Values") as jvm:
        for request in "collect", "grow", "deepen":
            jvm.send(request)
            jvm.expect("ok")
            run("-p", jvm.pid, "-o", directory / request).summary()
    return directory / "collect", directory / "grow", directory / "deepen"


@on_jdks(8, 17, 25)
def test_a_small_growing_map_comes_before_a_large_constant_list(stages):
    old, new, _ = stages
    found = document_of("diff", old, new)
    grown, shrunk = found["grown"][0], found["shrunk"][0]
    assert grown["owner"] == "Values.sessions" and 500_000 < grown["change"] < 650_000
    assert grown["chain"]["steps"][0]["name"] == "Values.sessions"
    assert (shrunk["owner"], shrunk["new"]["size"], shrunk["chain"]) == ("Values.backlog", 0, None)
    assert "Values.constant" not in [each["owner"] for each in found["grown"] + found["shrunk"]]
    sessions = only(found["classes"], name="Values$Session")
    assert (sessions["old"]["objects"], sessions["new"]["objects"]) == (102, 602)
    for side, path in ("old", old), ("new", new):
        assert found["totals"][side] == report(path)["totals"]["strong"]
    text = run("diff", old, new).stdout.decode()
    assert re.search(r"\nGrew.*\n  \+5\d\d\.\d KiB held by Values.sessions, from ", text), text


def test_growth_inside_each_entry_names_its_field(stages):
    first, second = document_of("diff", *stages[1:])["grown"][:2]
    assert (first["owner"], first["contents"][0]["name"]) == ("Values$Session.history", "long[]")
    # Not the table, head and tail that its class inherits.
    assert second["owner"] == "Values.recent" and second["change"] > 300_000


CHANGES_OF_CHAIN = ["none", "alias", "switch", "inner", "iterator", "local", "unalias", "twin",
                    "dispatch", "deliver", "listed", "open", "read", "some", "more"]


@pytest.fixture(scope="module")
def sharing(programs, tmp_path_factory):
    """A dump after each change, with all objects moved in between."""
    directory = tmp_path_factory.mktemp("dumps")
    with Jvm(programs, tmp_path_factory.mktemp("jvm"), "Sharing",
             flags=["-XX:+UseSerialGC", "-XX:MarkSweepAlwaysCompactCount=1", "-Xint"]) as jvm:
        for request in *CHANGES_OF_CHAIN, "crowd":
            jvm.send(request)
            jvm.expect("ok")
            run("-p", jvm.pid, "-o", directory / request).summary()
    return directory


def large_changes(old, new):
    found = document_of("diff", old, new)
    return {each["owner"]: each["change"] for each in found["grown"] + found["shrunk"]
            if abs(each["change"]) > 20_000}


@on_jdks(8, 25)
def test_a_change_of_chain_is_no_growth(sharing):
    for old, new in zip(CHANGES_OF_CHAIN, CHANGES_OF_CHAIN[1:]):
        assert large_changes(sharing / old, sharing / new) == {
            "Sharing.leak": pytest.approx(200 * 1024, rel=0.05)}, (old, new)


def test_an_owner_grows_by_its_new_objects_whoever_shares_the_old(sharing):
    assert large_changes(sharing / "more", sharing / "crowd") == {
        "Sharing$Shop.sessions": pytest.approx(100 * 10_000, rel=0.03),
        "Sharing.leak": pytest.approx(200 * 1024, rel=0.03)}


def test_it_is_a_gate(stages):
    old, new, _ = stages
    growth = document_of("diff", old, new)["totals"]["change"]
    assert run("diff", old, new, "--fail-over", growth).status == 0
    assert run("diff", new, old, "--fail-over", 0).status == 0
    result = run("diff", old, new, "--fail-over", growth - 1)
    result.assert_error(GREW, "grew by .*, which is more than")
    assert b"Values.sessions" in result.stdout


def test_a_truncated_dump_passes_no_gate(stages, tmp_path):
    cut = saved(tmp_path, stages[1].read_bytes()[:-20_000])
    result = run("diff", stages[0], cut, "--fail-over", "1G")
    result.assert_error(FAILED, "partial")
    assert b"PARTIAL" in result.stdout


def test_the_jdks_dump_against_a_running_jvm(start_jvm, tmp_path):
    jvm = start_jvm("Values")
    jvm.jcmd("GC.heap_dump", tmp_path / "own.hprof")
    jvm.send("grow")
    jvm.expect("ok")
    text = run("diff", tmp_path / "own.hprof", "-p", jvm.pid).stdout.decode()
    assert re.search(r"\nGrew.*\n.* held by Values.sessions", text), text
    assert "warning: a JVM wrote one of the two" in text
    jvm.assert_unharmed()


@pytest.mark.parametrize("seed", range(4))
def test_the_holders_add_up(tmp_path, seed):
    old, moved, other = (saved(tmp_path, encode(random_model(model), seed=order), name)
                         for name, model, order in (("old", seed, 1), ("moved", seed, 2),
                                                    ("other", seed + 10, 1)))
    same = document_of("diff", old, moved)
    assert same["totals"]["change"] == 0 and same["classes"] == []
    assert same["grown"] == same["shrunk"] == []
    found = document_of("diff", old, other, "--top", 10_000)
    assert found["totals"]["change"] == sum(each["change"] for each in found["classes"]) == sum(
        each["change"] for each in found["grown"] + found["shrunk"])


@pytest.mark.parametrize("form", FORMATS)
def test_names_stay_text(tmp_path, form):
    def dump(size):
        model = Model()
        model.define("<img src=x>\x1b\n::error::", statics={"held": model.primitives(size)})
        return saved(tmp_path, encode(model), f"{size}.hprof")

    path = tmp_path / f"diff.{form}"
    assert run("diff", dump(8), dump(MIB), "--format", form, "-o", path).status == 0
    assert "img src" in path.read_text()
    if form == "html":
        with Browser(tmp_path) as browser:
            browser.open(path)
            assert "held by <img src=x>" in browser.evaluate("document.body.textContent")
            browser.assert_quiet(path)
    elif form != "json":
        assert_inert(path.read_text())


@pytest.mark.parametrize("arguments, status, cause", [
    (["a"], USAGE, "two heaps"), (["a", "b", "-p", "1"], USAGE, "two heaps"),
    (["-", "-"], USAGE, "standard input"), (["a", "absent"], FAILED, "absent"),
    (["a", "a", "-o", "a", "-f"], USAGE, "."), (["a", "a", "--fail-over", "much"], USAGE, "much")])
def test_wrong_use(tmp_path, arguments, status, cause):
    saved(tmp_path, encode(random_model(1)), "a")
    run("diff", *arguments, cwd=tmp_path).assert_error(status, cause)
