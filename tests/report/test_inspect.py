"""`inspect` shows what Java itself would say of an object."""
import json
import os
import pty
import re

import pytest

from support.command import FAILED, USAGE, Running, run
from support.dumps import hprof
from support.dumps.naive import Analysis, random_model
from support.dumps.synthetic import encode
from support.matrix import on_every_jdk
from support.reports import MIB, assert_inert, document_of, only, report, saved


def answers(path, *questions):
    return document_of("inspect", path, "--top", 1000, *questions)["answers"]


def text_of(*arguments, **options):
    result = run("inspect", *arguments, **options)
    assert result.status == 0, result.stderr
    return result.stdout.decode()


def pairs_in(path, name):
    [whole] = answers(path, f"Values.{name}")
    found = answers(path, *(f"Values.{name}[{index}][{side}]"
                            for index in range(whole["value"]["elements"]) for side in (0, 1)))
    return list(zip(found[::2], found[1::2]))


@on_every_jdk
def test_values_read_as_in_java(values_dump):
    pairs = pairs_in(values_dump, "literals")
    assert len(pairs) == 34
    assert [ours["value"]["value"] for ours, _ in pairs] == [
        javas["value"]["value"] for _, javas in pairs]
    assert [ours["value"]["value"] for ours, _ in pairs[:3]] == ["", "café", "€ \U0001f600"]


@on_every_jdk
def test_collections_list_their_entries(values_dump):
    def listed(answer):
        entries = answer["object"]["entries"]
        assert entries and entries["size"] == len(entries["largest"]), answer["value"]["class"]
        return sorted("=".join(entry[part]["value"] for part in ("key", "value") if part in entry)
                      for entry in entries["largest"])

    pairs = pairs_in(values_dump, "collections")
    assert len(pairs) >= 37
    for ours, javas in pairs:
        assert listed(ours) == listed(javas), ours["value"]["class"]


def test_a_map_names_its_big_key_and_no_node(values_dump):
    text = text_of(values_dump, "Values.sessions")
    entries = text.partition("Largest entries (10 of 101)\n")[2].partition("\n\n")[0]
    assert '5.0 MiB  "the big one" = Values$Session 0x' in entries.splitlines()[1]
    assert "Node" not in entries and "via static Values.sessions" in text


def test_an_address_of_a_report_leads_on(values_dump):
    suspect = only(report(values_dump)["suspects"], owner="Values.constant")
    whole, element, number = answers(values_dump, suspect["id"], f"{suspect['id']}.elementData[3]",
                                     "Values.answer")
    assert whole["value"]["retained"] == suspect["retained"]
    assert whole["object"]["chain"] == suspect["chain"]
    assert [each["name"] for each in whole["object"]["referrers"]] == ["Values.constant"]
    assert element["object"]["array"]["length"] == 20_003
    assert (number["value"]["class"], number["value"]["value"]) == ("int", "-42")


@pytest.mark.parametrize("name", ["Values$Session", "Values.Session", " class Values$Session "])
def test_a_class_groups_its_instances_by_holder(values_dump, name):
    [found] = [each["class"] for each in answers(values_dump, name)]
    assert found["count"] == 102 and found["largest"][0]["retained"] > 5 * MIB
    assert [(each["owner"], each["count"]) for each in found["holders"]] == [
        ("Values.sessions", 101), ("Values.lone", 1)]


def classes_in(path, *names):
    return [each["class"] for each in answers(path, *names)]


def by_class(found):
    return {each["class"]: each["count"] for each in found["subtypes"]["contents"]}


@on_every_jdk
@pytest.mark.parametrize("options", [[], ["--redact"]], ids=["whole", "redacted"])
def test_an_interface_or_an_abstract_class_counts_its_subtypes(start_jvm, tmp_path, options):
    path = tmp_path / "out"
    run("-p", start_jvm("Kinds").pid, *options, "-o", path).summary()
    link, pooled, socket, plain, parent, unimplemented, cloneable = classes_in(
        path, "Kinds.Link", "PooledLink", "Kinds.Socket", "Kinds.Plain", "Kinds.Parent",
        "Unimplemented", "java.lang.Cloneable")
    assert by_class(link) == {"Kinds$Plain": 60, "Kinds$Secure": 30, "Kinds$Borrowed": 10}
    assert [(each["owner"], each["count"]) for each in link["holders"]] == [("Kinds.open", 100)]
    assert link["retained"] == link["shallow"] == 1600
    assert [(each["count"], each["subtypes"]["count"], each["subtypes"]["included"])
            for each in (link, pooled, socket, plain, parent, unimplemented)] == [
        (100, 100, True), (40, 40, True), (90, 90, True), (60, 30, False), (0, 1, False),
        (0, 0, False)]
    assert {"byte[]", "java.lang.Object[]", "java.util.ArrayList"} <= by_class(cloneable).keys()
    text = text_of(path, "Kinds.Link", "Kinds.Plain")
    assert "100 instances of" in text and "besides 30 instances of its subclasses" in text
    assert re.search(r"By class\n.*\n +60 +960 B +Kinds\$Plain\n", text), text


def test_other_dumps_know_subclasses_and_say_that_they_know_no_interfaces(start_jvm, tmp_path):
    path = tmp_path / "own.hprof"
    start_jvm("Kinds").jcmd("GC.heap_dump", "-all", path)
    link, socket, secure = classes_in(path, "Kinds.Link", "Kinds.Socket", "Kinds.Secure")
    assert link["subtypes"] is None and (secure["count"], by_class(secure)) == (30, {})
    assert (socket["count"], by_class(socket)) == (90, {"Kinds$Plain": 60, "Kinds$Secure": 30})
    text = text_of(path, "Kinds.Link")
    assert "cannot be known" in text and "0 instances" not in text


@pytest.mark.parametrize("seed", range(4))
def test_retained_objects_and_referrers_equal_a_naive_count(tmp_path, seed):
    model = random_model(seed)
    path, naive = saved(tmp_path, encode(model, seed=seed)), Analysis(model)
    nodes = model.objects
    for node, answer in zip(nodes, answers(path, *(hex(node.id) for node in nodes))):
        assert answer["object"]["retained_objects"] == len(naive.retained.get(node, ()))
        assert sorted(int(each["holder"]["id"], 16) for each in answer["object"]["referrers"]) == (
            sorted(holder.id for holder, edges in naive.edges.items()
                   for edge in edges if edge.target is node))


def test_values_stay_text_and_are_cut(values_dump):
    text = text_of(values_dump, "Values.copies", "Values.HOSTILE.value", "Values.lengthy")
    assert_inert(text)
    assert "<img src=x>" in text and f'"{"€" * 200}"...' in text and "€" * 201 not in text


def test_a_jvm_keeps_its_values_and_a_redacted_dump_says_that_they_are_gone(values, tmp_path):
    assert "the big one" in text_of("-p", values.pid, "Values.sessions")
    run("-p", values.pid, "--redact", "-o", tmp_path / "out").summary()
    text = text_of(tmp_path / "out", "Values.sessions", "Values.answer")
    assert "values are gone" in text and "Values.answer = (redacted)" in text
    assert "\\x00" not in text and "5.0 MiB" in text


def test_the_jdks_own_dump(values, tmp_path):
    values.jcmd("GC.heap_dump", "-all", tmp_path / "own.hprof")
    [found] = answers(tmp_path / "own.hprof", "Values.rows[7].country")
    assert hprof.read(tmp_path / "own.hprof").string(int(found["value"]["id"], 16)) == (
        found["value"]["value"]) == "Republic of Somewhere 2"


@pytest.mark.parametrize("question, cause", [
    ("0x10", "no object is at"), ("0xg", "no address"), ("no.Such", "no such class"),
    ("Node", "several classes"), ("Values.absent", "no static field absent"),
    ("Values.rows[3000]", "end before index 3000"), ("Values.rows[-1]", "no field and no index"),
    ("Values.answer.x", "no object"), ("Values.sessions[0]", "no key"),
    ("Values.lengthy[0]", "only an array or a list"),
    pytest.param("x" * 5000, "longer than", id="long")])
def test_a_wrong_question_is_told_and_the_others_are_answered(values_dump, question, cause):
    result = run("inspect", values_dump, question, "Values.answer")
    result.assert_error(FAILED, cause)
    assert b"= -42" in result.stdout


def test_nothing_to_inspect():
    run("inspect").assert_error(USAGE, "nothing to inspect")


def test_questions_from_a_file_as_people_save_it(values_dump, tmp_path):
    saved(tmp_path, "\ufeffValues.answer\r\n\r\n  Values.lengthy".encode(), "questions")
    with open(tmp_path / "questions") as questions:
        text = text_of(values_dump, stdin=questions)
    assert text == text_of(values_dump, "Values.answer", "Values.lengthy")


def test_a_terminal_keeps_the_heap_open(values_dump):
    ours, theirs = pty.openpty()
    with Running("inspect", values_dump, "--format", "json", stdin=theirs) as running:
        running.await_line("Type an address")
        os.write(ours, b"Values.wrong\n")
        running.await_line("no static field wrong")
        os.write(ours, b"Values.answer\n\x04")
        result = running.finish()
    os.close(ours)
    os.close(theirs)
    _, end = json.JSONDecoder().raw_decode(result.stdout.decode())
    assert json.loads(result.stdout[end:])["answers"][0]["value"]["value"] == "-42"
    assert result.status == 0
