"""`mcp` serves the dumps of its directories, and nothing else."""
import json
import random
import shutil
import subprocess

import pytest

from support.command import FAILED, USAGE, Running, run
from support.java.jdk import CACHE
from support.paths import BINARY, TESTS
from support.reports import saved

SECRETS = "product-", "tenant-", "FROM orders", "for ann", "2999.5", "PAID"


def call(tool, **arguments):
    return {"name": tool, "arguments": arguments}


def request(number, method, params):
    return json.dumps({"jsonrpc": "2.0", "id": number, "method": method, "params": params})


def exchange(directory, lines, *arguments):
    with open(saved(directory, b"\n".join(lines), "input")) as messages:
        result = run("mcp", *arguments, stdin=messages)
    assert (result.status, result.stderr) == (0, "")
    return [json.loads(line) for line in result.stdout.splitlines()]


def texts(directory, calls, *arguments):
    answers = exchange(directory, [request(number, "tools/call", each).encode()
                                   for number, each in enumerate(calls)], *arguments)
    assert [each["id"] for each in answers] == list(range(len(calls)))
    found = [each["result"]["content"][0]["text"] for each in answers]
    assert [each["result"]["isError"] for each in answers] == [
        any(line.startswith("error: ") for line in text.splitlines()) for text in found]
    return found


def everything(heap):
    dump = heap.name
    return [call("list"), call("schema"), call("report", dump=dump, top=50),
            call("diff", old=dump, new=str(heap)),
            call("inspect", dump=dump, what="Store.products[2999]"),
            call("inspect", dump=dump, what="thread *"),
            call("query", dump=dump, sql="SELECT * FROM Product ORDER BY _retained DESC, price "
                                         'DESC LIMIT 5; SELECT * FROM "Order" LIMIT 2; '
                                         "SELECT * FROM threads")]


@pytest.mark.fetched
def test_the_official_client_uses_every_tool(heap):
    sdk = CACHE.parent / "mcp"
    if not (sdk / "node_modules").exists():
        pytest.skip("needs the protocol's client from npm: run scripts/fetch-tools")
    found = json.loads(subprocess.check_output(
        ["node", TESTS / "query/client.mjs", sdk, json.dumps(everything(heap)), BINARY, "mcp",
         "--values", heap.parent]))
    assert {tool["name"] for tool in found["tools"]} == {each["name"] for each in everything(heap)}
    assert not any(result["isError"] for result in found["results"])
    listed, schema, report, diff, product, threads, table = (
        result["content"][0]["text"] for result in found["results"])
    assert str(heap) in listed and "dominated(ID)" in schema and "Store.products" in report
    assert str(heap) in diff and '"product-2999"' in product
    assert [each for each in SECRETS if each not in threads + table] == []


def test_values_are_shown_only_if_the_user_allows_it(heap, tmp_path):
    dump = heap.name
    *found, key, thread, row = texts(tmp_path, [
        *everything(heap), call("inspect", dump=dump, what="Store.essay.value"),
        call("inspect", dump=dump, what="Store.printed"),
        call("inspect", dump=dump, what='Store.sessions["ann"]'),
        call("inspect", dump=dump, what="thread *for ann"),
        call("query", dump=dump, sql="SELECT count(*) n FROM Product WHERE price > 0 OR "
                                     "name > '' OR value(_id, 'name.value[0]') > 0")], heap.parent)
    assert "error: " not in "".join(found) and "Store$Product" in found[4]
    assert [each for each in (*SECRETS, "stuck", "Elements") if each in "".join(found)] == []
    assert "redacted" in key and "no thread" in thread and row.endswith("n\n0\n")


def test_nothing_outside_is_read(heap, tmp_path):
    served = tmp_path / "dumps"
    served.mkdir()
    (tmp_path / "dumps2").mkdir()
    (served / "link.hprof").symlink_to(heap)
    (served / "folder").symlink_to(heap.parent)
    shutil.copy(heap, tmp_path / "dumps2/beside.hprof")
    shutil.copy(heap, served / "parted.hprof")
    (served / "parted.hprof.p0").symlink_to(heap)
    names = [str(heap), "link.hprof", f"folder/{heap.name}", "../dumps2/beside.hprof", "missing",
             "parted.hprof", "-", ".", "/dev/stdin"]
    listed, *refusals = texts(tmp_path, [call("list"), *(call("report", dump=name)
                                                         for name in names)], served)
    assert [line.split()[0] for line in listed.splitlines()] == [str(served / "parted.hprof")]
    assert all("no plain file in the directories" in each for each in refusals)


def test_a_long_answer_comes_in_pages(heap, tmp_path):
    sql = "SELECT * FROM Product"
    pages = texts(tmp_path, [call("query", dump=heap.name, sql=sql, page=page)
                             for page in range(1, 12)], heap.parent)
    count = sum("error: " not in page for page in pages)
    assert 1 < count < 11 and f"[page 2 of {count}" in pages[1]
    assert max(map(len, pages)) < 13_000 and "more rows follow" in pages[count - 1]
    assert "".join(pages).count(" Store$") == 1000


def test_a_dump_that_was_replaced_is_read_again(heap, redacted, tmp_path):
    question = call("query", dump="a.hprof", sql="SELECT count(name) FROM Product")
    with Running("mcp", "--values", tmp_path, stdin=subprocess.PIPE) as running:
        for source, count in (heap, "3000"), (redacted, "0"):
            shutil.copy(source, tmp_path / "a.hprof")
            running.stdin.write(request(1, "tools/call", question).encode() + b"\n")
            result = json.loads(running.stdout.readline())["result"]
            assert result["content"][0]["text"].split()[-1] == count


def test_an_endless_query_does_not_end_the_service(heap, tmp_path):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    first, second = texts(tmp_path, [call("query", dump=heap.name, sql=endless), call("list")],
                          "--timeout", "1s", heap.parent)
    assert "error: " in first and str(heap) in second


def test_wrong_messages_get_the_protocols_errors(tmp_path):
    lines = ["{", "x" * (2 << 20), "1", "[]", request(None, "ping", {}), request(1, "other", {}),
             request(2, "tools/call", call("other")), "",
             '{"jsonrpc": "2.0", "method": "notifications/initialized"}',
             f'[{request("a", "ping", {})}]',
             request(3, "initialize", {"protocolVersion": "2024-11-05"})]
    *errors, batch, greeting = exchange(tmp_path, [line.encode() for line in lines], tmp_path)
    assert [each["error"]["code"] for each in errors] == [-32700, -32700, -32600, -32600, -32600,
                                                          -32601, -32602]
    assert batch == [{"jsonrpc": "2.0", "id": "a", "result": {}}]
    assert greeting["result"]["protocolVersion"] == "2024-11-05"
    assert all(text.startswith("error: ") for text in texts(
        tmp_path, [call("report"), call("list", page=0), call("list", other=1)], tmp_path))


def test_mangled_messages_leave_it_serving(heap, tmp_path):
    chance = random.Random(1)
    seeds = [each for each in everything(heap) if each["name"] in ("inspect", "query")]

    def mangled(text):
        at = chance.randrange(len(text))
        return text[:at] + chance.choice([chr(chance.randrange(0x200)), *'"[.*-\ud800\0', ""]) + (
            text[at + chance.randrange(3):])

    lines = []
    for _ in range(300):
        seed = chance.choice(seeds)
        key = chance.choice(list(seed["arguments"]))
        inside = call(seed["name"], **seed["arguments"] | {key: mangled(seed["arguments"][key])})
        lines += [request(1, "tools/call", inside).encode(),
                  mangled(request(1, "tools/call", seed)).encode(errors="surrogatepass")]
    answers = exchange(tmp_path, [*lines, request("last", "ping", {}).encode()], heap.parent)
    assert answers[-1]["id"] == "last" and sum("result" in each for each in answers) > 100


def test_it_needs_directories(heap):
    run("mcp").assert_error(USAGE, "nothing to serve")
    run("mcp", heap).assert_error(FAILED, "not a directory")
