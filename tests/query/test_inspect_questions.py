"""What `inspect` tells of threads, keys, exceptions and ways, and how it helps."""
import json

import pytest

from support.command import FAILED, USAGE, run
from support.dumps.naive import Analysis, label, random_model
from support.dumps.synthetic import Instance, encode
from support.leaks import line_of
from support.matrix import on_jdks
from support.reports import document_of, only, saved


def answer_to(path, *question):
    [answer] = document_of("inspect", path, *question)["answers"]
    return answer


@on_jdks(8, 17, 25)
def test_a_thread_shows_its_locals(heap):
    [thread] = answer_to(heap, "--thread", "request*")["threads"]
    depth = thread["stack"].index(only(thread["stack"], method="execute"))
    [local] = [each for each in thread["locals"]
               if each["depth"] == depth and each["value"]["class"] == "Store$Statement"]
    assert only(local["texts"], name="sql")["value"]["value"] == "SELECT * FROM orders"
    assert only(thread["thread_locals"], name="Store.USER")["value"]["value"] == "ann"
    text = run("inspect", heap, "thread request for ann").stdout.decode()
    assert 'sql = "SELECT * FROM orders"' in text and 'Store.USER = "ann"' in text
    run("inspect", heap, "--thread", "request").assert_error(FAILED, "no thread")


def test_a_map_takes_keys(heap, redacted):
    lengths = [answer_to(heap, f"Store.sessions[{key}]")["object"]["array"]["length"]
               for key in ('"ann"', "'ann'", r'"b.[\"o"', 42)]
    assert lengths == [50_000, 50_000, 200, 300]
    run("inspect", heap, 'Store.sessions["bob"]').assert_error(FAILED, 'no key "bob"')
    run("inspect", redacted, 'Store.sessions["ann"]').assert_error(FAILED, "redacted")


@on_jdks(8, 17, 25)
def test_an_exception_shows_its_stack(heap):
    assert (f"at Store.main(Store.java:{line_of('Store.java', '// is printed')})"
            in run("inspect", heap, "Store.printed").stdout.decode())
    [frame] = answer_to(heap, "Store.unprinted")["object"]["stack"]
    assert (frame["class"], frame["method"]) == ("Store", None)


def test_the_ways_to_an_object_and_what_clearing_frees(heap):
    assert answer_to(heap, "Store.alone")["object"]["clearing_frees"] == 70_016
    assert answer_to(heap, "Store.favourite")["object"]["clearing_frees"] == 0
    wishes = answer_to(heap, "Store.favourite.wishes")["object"]
    chains = [wishes["chain"], *(way["chain"] for way in wishes["other_ways"])]
    assert sorted(chain["steps"][0]["name"] for chain in chains) == ["Store.customers",
                                                                     "Store.favourite"]
    customer = answer_to(heap, "Store.favourite")
    assert wishes["junction"] == customer["value"]["id"]
    assert sorted(each["class"] for each in customer["object"]["dominated"]) == [
        "java.lang.String", "java.util.ArrayList"]


@pytest.mark.parametrize("seed", range(4))
def test_clearing_agrees_with_a_naive_analysis(tmp_path, seed):
    model = random_model(seed)
    path, naive = saved(tmp_path, encode(model)), Analysis(model)
    fields = [(node, edge) for node in naive.distances if "Node" in label(node)
              for edge in naive.edges[node]
              if edge.via == "field" and isinstance(edge.target, Instance)
              and edge.target in naive.distances]
    answers = document_of("inspect", path, *(hex(node.id) + edge.name for node, edge in fields))
    assert len(fields) > 10
    assert [each["object"]["clearing_frees"] > 0 for each in answers["answers"]] == [
        label(node) + edge.name in naive.cuts(edge.target) for node, edge in fields]


@on_jdks(8, 17)
def test_raw_is_the_whole_value_and_nothing_else(heap, redacted, tmp_path):
    expected = {"Store.essay": ("x" + "\U0001f600" * 100_000).encode(),
                "Store.letters": "hé".encode(), "Store.numbers": b"\0\0\0\1\xff\xff\xff\xfe",
                "Store.odd[2]": b"\x1b[31m", "Store.odd[3]": b""}
    assert {name: run("inspect", heap, "--raw", name).stdout for name in expected} == expected
    assert run("inspect", heap, "--raw", "-o", tmp_path / "out", "Store.alone").status == 0
    assert (tmp_path / "out").read_bytes() == bytes(70_000)
    run("inspect", heap, "--raw", "Store.products").assert_error(FAILED, "no string")
    run("inspect", redacted, "--raw", "Store.essay").assert_error(FAILED, "redacted")
    run("inspect", heap, "--raw").assert_error(USAGE, "one question")


def test_answers_to_standard_input_are_one_to_a_line(heap, tmp_path):
    with open(saved(tmp_path, b"Store.alone\nhelp\nthread main\n", "input")) as questions:
        result = run("inspect", heap, "--format", "json", stdin=questions)
    assert [json.loads(line)["answers"][0]["question"]
            for line in result.stdout.splitlines()] == ["Store.alone", "thread main"]
    assert result.status == 0 and "WHAT is an address" in result.stderr


def test_slips_point_to_the_right_words(heap, tmp_path):
    pointer = saved(tmp_path, b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n")
    for arguments, words in {("inspect", heap, "Custommer"): "did you mean Store$Customer",
                             ("inspect", heap, "Store.prodcts"): "did you mean products",
                             (heap,): f"heapdump report {heap}",
                             ("report", "--json", heap): "--format json",
                             ("report", heap, "--json"): "--format json",
                             ("report", pointer): "git lfs pull"}.items():
        result = run(*arguments)
        assert result.status and words in result.stderr.splitlines()[1], result.stderr
