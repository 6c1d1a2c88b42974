"""`query` answers in SQL what the program, a naive analysis and VisualVM know of a heap."""
import csv
import io
import json
import os
import pty
import re
import select
import signal
import termios
from collections import Counter

import pytest

from support.command import FAILED, TIMED_OUT, USAGE, Running, run
from support.dumps.naive import Analysis, class_name, random_model
from support.dumps.synthetic import encode
from support.java.visualvm import lines_from
from support.matrix import on_jdks
from support.paths import PROJECT
from support.reports import MIB, assert_inert, document_of, saved
from support.system.cgroup import child_cgroup
from support.waiting import PATIENCE_SECONDS, wait_until

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


def rows(path, sql):
    found = document_of("query", path, sql)
    assert found["complete"]
    return found["rows"]


def with_input(directory, data, *arguments):
    with open(saved(directory, data, "input")) as statements:
        return run("query", *arguments, stdin=statements)


@on_jdks(8, 17, 25)
def test_the_questions_of_the_manual(heap):
    manual = (PROJECT / "docs/query.md").read_text().split("## Ten questions")[1].split("\n## ")[0]
    (tenants, largest, named, customers, sessions, holders, duplicates, empty, stuck,
     dominated) = (rows(heap, sql) for sql in re.findall(r"(?m)(?:^    .*\n)+", manual))
    assert [row[:2] for row in tenants] == [[f"tenant-{i}", 1000] for i in (2, 1, 0)]
    assert 1_000_000 < tenants[0][2] - tenants[1][2] + 1000 < 1_010_000
    assert largest[0][1:] == ["java.util.ArrayList", 3000, largest[0][3], "Store.products"]
    assert [row[1:] for row in named] == [["product-2999", 2999.5]]
    assert sorted(customers) == [[f"customer-{i}", 100] for i in range(1, 10, 2)]
    assert sessions == [["ann", 50_016], [42, 320], ['b.["o', 216]]
    assert sorted(row[:2] for row in holders) == [["Store$Order", "customer"],
                                                  ["java.lang.Class", "favourite"],
                                                  ["java.lang.Object[]", None]]
    assert sorted(row[:2] for row in duplicates[:3]) == [[f"tenant-{i}", 1000] for i in range(3)]
    assert ["Store$Customer.wishes", 11] in empty
    assert stuck == [["request for ann", "execute", "SELECT * FROM orders"]] * len(stuck) != []
    assert dominated[0][0] == "java.lang.Object[]" and dominated[0][1] > 3_000_000


@on_jdks(8, 17, 25)
def test_fields_read_as_values(heap):
    assert rows(heap, "SELECT name, price, weight, stock, size(image) FROM Product "
                      "WHERE price < 2 AND weight = 0.1 ORDER BY 2") == [
        ["product-0", 0.5, 0.1, None, 0], ["product-1", 1.5, 0.1, 1001, 1000]]
    assert rows(heap, 'SELECT status, max(placed) FROM "Order" GROUP BY 1') == [
        ["OPEN", "2023-11-14T22:29:58.998Z"], ["PAID", "2023-11-14T22:29:59.999Z"]]
    assert rows(heap, "SELECT DISTINCT name, _id_2, name_2 LIKE 'product-%' FROM Book") == [
        ["hidden", 7, 1]]
    assert rows(heap, "SELECT count(*), x'00ff', 0.1 + 0.2 FROM Priced") == [
        [3000, "00ff", 0.1 + 0.2]]
    assert rows(heap, "SELECT value('Store.essay'), value('Store.numbers[1]')") == [
        ["x" + "\U0001f600" * 100_000, -2]]
    assert rows(heap, "SELECT key, value FROM entries(id('Store.numbers'))") == [[0, 1], [1, -2]]
    assert rows(heap, """SELECT size(id('Store.sessions'), '["ann"]'),
        size(id('Store.sessions'), '["nobody"]'), chain('Store.alone')""") == [
        [50_000, None, "Store.alone"]]


def test_a_join_by_any_column_finds_all_rows(heap):
    assert rows(heap, 'SELECT c.name, count(o._id) FROM Customer c LEFT JOIN "Order" o '
                      "ON o.customer = c._id GROUP BY 1 ORDER BY 2, 1 LIMIT 2") == [
        ["customer-10", 0], ["customer-0", 100]]
    assert rows(heap, "SELECT count(*) FROM Product a JOIN Product b USING (name)") == [[3000]]
    assert rows(heap, "SELECT count(*) FROM Product a JOIN Product b "
                      "ON a.stock = b.price + 999.5") == [[1500]]


def test_values_out_of_the_files_order_come_from_memory(heap):
    sql = "SELECT value(id) FROM (SELECT id(_id, 'name') id FROM Product ORDER BY random())"
    result = run("query", heap, "-v", "--format", "json", sql)
    assert "of values to memory" in result.stderr
    assert Counter(name for name, in json.loads(result.stdout)["rows"]) == Counter(
        f"product-{i}" if i % 100 else "hidden" for i in range(3000))


@pytest.mark.parametrize("seed", range(8))
def test_it_agrees_with_a_naive_analysis(tmp_path, seed):
    model = random_model(seed)
    path, naive = saved(tmp_path, encode(model)), Analysis(model)
    objects = {row[0]: row[1:] for row in rows(path, "SELECT * FROM objects")}
    assert objects == {
        hex(node.id): [class_name(node), objects[hex(node.id)][1],
                       sum(objects[hex(each.id)][1] for each in naive.retained.get(node, ()))]
        for node in model.nodes}
    references = Counter((hex(node.id), hex(edge.target.id), int(edge.level == "strong"))
                         for node, edges in naive.edges.items() for edge in edges
                         if edge.name != "<class>")
    for source in ("refs", "objects CROSS JOIN refs ON source = _id",
                   "objects CROSS JOIN refs ON target = _id"):
        found = rows(path, f"SELECT source, target, strong FROM {source}")
        assert Counter(map(tuple, found)) == references
    children = rows(path, "SELECT o._id, o._retained - o._shallow, sum(d._retained) "
                          "FROM objects o, dominated(o._id) d GROUP BY 1")
    assert len(children) > 10 and all(below == total for _, below, total in children)
    assert sorted(rows(path, "SELECT id, kind FROM roots")) == sorted(
        [hex(root.target.id), root.kind] for root in model.roots)


def test_it_agrees_with_visualvm(visualvm, store, tmp_path):
    path = tmp_path / "store.hprof"
    run("-p", store.pid, "-o", path).summary()
    found = rows(path, "SELECT _id, price, _retained FROM Product")
    assert len(found) == 3000 and {" ".join(map(str, row)) for row in found} == set(
        lines_from(visualvm, "ProductTotals", path))


def test_it_reads_a_running_jvm(store):
    result = run("query", "-p", store.pid, "SELECT count(*) n, 'a' text FROM Book")
    assert (result.status, result.stdout) == (0, b" n  text\n30  a\n")


def test_a_value_stays_text(heap, tmp_path):
    sql = "SELECT value, -1, NULL FROM entries(id('Store.odd'))"
    assert run("query", heap, "-o", tmp_path / "out.csv", sql).status == 0
    text = (tmp_path / "out.csv").read_bytes().decode()
    assert list(csv.reader(io.StringIO(text))) == [["value", "'-1", "NULL"]] + [
        [each, "-1", ""] for each in ("'=1+2", 'a,"b"\\x0a::error::c', "\\x1b[31m", "")]
    assert_inert(run("query", heap, sql).stdout.decode())
    assert [row[0] for row in rows(heap, sql)] == ["=1+2", 'a,"b"\n::error::c', "\x1b[31m", ""]


def test_a_redacted_dump_has_nulls(redacted):
    assert rows(redacted, "SELECT count(*), count(name), count(price), count(stock), count(image) "
                          "FROM Product") == [[3000, 0, 0, 0, 3000]]
    assert rows(redacted, "SELECT size('Store.products')") == [[3000]]


@pytest.mark.parametrize("sql", [
    "ATTACH 'other' AS other", "VACUUM INTO 'other'", "CREATE TABLE t (a)", "DELETE FROM Product",
    "PRAGMA temp_store = FILE", "SELECT load_extension('other')", "BEGIN"])
def test_a_query_only_reads(heap, tmp_path, sql):
    run("query", heap, sql, cwd=tmp_path).assert_error(FAILED, "can only read|not authorized")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("sql, remedy", {
    "SELECT * FROM Prodcut": "did you mean Store$Product",
    "SELECT * FROM thraeds": "did you mean threads",
    'SELECT "tennant" FROM Product': "did you mean tenant",
    "SELECT p.retained FROM Product p": "did you mean _retained",
    "SELECT retaned(_id) FROM Product": "did you mean retained",
    "SELECT value(_id, 'customer.nmae') FROM \"Order\"": "name",
    "SELECT * FROM Store.Product": "double quotes",
    "SELECT * FROM Order": "double quotes",
    "SELECT * FROM entries('Store.sesions')": "did you mean sessions",
    "SELECT * FROM entries": "query --help",
}.items())
def test_a_wrong_name_gets_the_right_one(heap, sql, remedy):
    result = run("query", heap, sql)
    result.assert_error(FAILED, "the query failed")
    assert remedy in result.stderr.splitlines()[1] and not result.stdout


def test_sql_that_the_shell_has_split(heap):
    run("query", heap, "SELECT", "1").assert_error(USAGE, "one argument")


def test_a_timeout_ends_it_and_leaves_no_file(heap, tmp_path):
    run("query", heap, "--timeout", "1s", "-o", tmp_path / "out.csv",
        ENDLESS + "SELECT i FROM n WHERE i % 100 = 0").assert_error(TIMED_OUT, "")
    assert not list(tmp_path.iterdir())


def test_it_streams_and_an_interrupt_ends_it(heap):
    with Running("query", heap, "--format", "json", ENDLESS + "SELECT i FROM n") as running:
        start = running.read_output(1000)
        running.send_signal(signal.SIGINT)
        result = running.finish()
    assert b'"rows": [[1], [2]' in start and b'"complete": true' not in result.stdout
    assert result.status == -signal.SIGINT and "interrupted" in result.stderr


@pytest.mark.unsanitized
def test_sorting_keeps_to_the_memory_limit(heap):
    with child_cgroup("memory") as cgroup:
        cgroup.limit_memory(128 * MIB)
        result = run("query", heap, ENDLESS + "SELECT i, zeroblob(500) FROM n ORDER BY 1 DESC",
                     launcher=cgroup.launcher)
    result.assert_error(FAILED, "more than the .* of memory")


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_statements_from_a_file_as_people_save_it(heap, tmp_path, line_end):
    script = "\ufeff-- two\r\nSELECT\r\n\r\n';';\r\nSELECT x;\r\nSELECT 2; SELECT 3"
    script = script.replace("\r\n", line_end)
    result = with_input(tmp_path, script.encode(), heap, "--format", "json")
    assert [json.loads(line)["rows"] for line in result.stdout.splitlines()] == [
        [[";"]], [[2]], [[3]]]
    result.assert_error(FAILED, "no such column: x")
    with_input(tmp_path, "SELECT 1;\n".encode("utf-16"), heap).assert_error(FAILED, "UTF-16")


def test_a_terminal_has_history_and_survives_an_interrupt(heap):
    ours, theirs = pty.openpty()

    def await_text(text):
        shown = b""
        while text not in shown:
            assert select.select([ours], [], [], PATIENCE_SECONDS)[0], shown
            shown += os.read(ours, 1)

    def type_at_prompt(keys):
        await_text(b"query> ")
        wait_until(lambda: not termios.tcgetattr(theirs)[3] & termios.ICANON, "the line editor")
        os.write(ours, keys)

    with Running("query", heap, stdin=theirs, stdout=theirs, stderr=theirs,
                 env=os.environ | {"TERM": "xterm"}) as running:
        type_at_prompt(b"SELECT 111 * 2;\n")
        await_text(b"222")
        type_at_prompt(b"\x10\x02\x7f3\n")  # up, left, backspace
        await_text(b"333")
        type_at_prompt(f"SELECT 4 * 111; {ENDLESS} SELECT max(i) FROM n;\n".encode())
        await_text(b"444")
        running.send_signal(signal.SIGINT)
        type_at_prompt(b"quit\n")
        assert running.wait(PATIENCE_SECONDS) == 0
    os.close(ours)
    os.close(theirs)
