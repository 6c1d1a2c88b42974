"""The diagnosis goes past the JDK's and the libraries' plumbing, to the program's own field."""
import re
from dataclasses import replace
from zipfile import ZipFile

import pytest

from support.command import run
from support.java.jdk import CACHE
from support.java.jvm import Jvm
from support.leaks import line_of
from support.matrix import on_jdks
from support.reports import MIB, document_of, only, output_of, report, step_names
from support.supervised import supervise

SIZE = r"[\d.]+ MiB"
KEYED = ["subclass", "guavaCache", "guavaMap", "guavaMultimap", "caffeineCache",
         "caffeineUnbounded", "scalaMap", "scalaImmutableMap", "clojureMap", "clojureArrayMap",
         "fastMap"]
INDEXED = ["guavaList", "scalaBuffer", "scalaList", "clojureVector", "fastList"]
UNORDERED = ["guavaSet", "clojureSet", "fastIntMap", "fastSet"]


def diagnosis_of(jvm):
    return "\n".join(report("-p", jvm.pid)["diagnosis"])


def after_failure(programs, directory, habit, *flags):
    supervise("-o", "oom", cwd=directory,
              command=programs.command("Habits", habit, flags=["-Xmx64m", *flags]))
    return directory / "oom"


@on_jdks(8, 17, 25)
@pytest.mark.parametrize("habit, sentences", {
    "locals": rf"{SIZE} of the heap are in the thread local Habits.TRAIL, whose values in 8 "
              r"threads are java.util.ArrayList\.",
    "timers": rf"40,000 tasks of {SIZE} in all wait in the queue of Habits.watchdog; all are "
              r"cancelled\. .* setRemoveOnCancelPolicy\(true\)\.\n"
              rf"20,000 tasks of {SIZE} in all wait in the queue of Habits.reminders; all are "
              r"Habits\$\$Lambda.*",
    "weak": rf"{SIZE} of the heap are in a WeakHashMap held by Habits.details; 20,000 of its "
            r"20,000 entries can never go, since their values keep their own keys alive\.",
    "meters": rf"{SIZE} of the heap are held by (Habits\$Registry.(byId|unfiltered)( and)? ){{2}}"
              r"together, which share the same Habits\$Meter objects\.",
    "contexts": rf"{SIZE} of the heap are held by "
                r"((Habits.contexts|java.lang.ApplicationShutdownHooks.hooks)( and)? ){2}"
                r"together, which share the same Habits\$Details objects\.",
    "futures": rf"{SIZE} of the heap are held by (Habits.(stopped|loaded)( and)? ){{2}}together.*",
}.items(), ids=lambda value: value if value.isalpha() else "")
def test_the_diagnosis_names_the_field(start_jvm, habit, sentences):
    found = diagnosis_of(start_jvm("Habits", habit))
    assert re.fullmatch(sentences, found), found


def test_what_is_held_together_is_the_whole_leak(start_jvm):
    found = report("-p", start_jvm("Habits", "futures").pid)
    assert only(found["causes"], kind="sharing")["heap_size"] > max(
        found["totals"]["strong"]["size"] - 2 * MIB, 20_000 * 400)


@on_jdks(21, 25)
def test_virtual_threads_are_grouped_by_their_stack(start_jvm):
    line = line_of("../21/Borrowers.java", "acquireUninterruptibly")
    assert re.fullmatch(rf"10,000 virtual threads take {SIZE}; 10,000 of them wait at "
                        rf"Borrowers.borrow\(Borrowers.java:{line}\)\.",
                        diagnosis_of(start_jvm("Borrowers")))


def test_the_thread_that_waits_with_the_suspect_is_shown(programs, tmp_path):
    path = after_failure(programs, tmp_path, "collect", "-XX:+UseG1GC")
    error, suspect, waiting = report(path)["diagnosis"]
    assert error.startswith("Thread io ran out") and suspect.endswith("held by Habits.jobs.")
    assert waiting == ("Thread main has it in a local variable of Habits.collect(Habits.java:"
                       f"{line_of('Habits.java', 'waits with the results')}).")
    assert "G1HeapRegionSize" not in output_of(path)


@on_jdks(8, 17, 25)
def test_a_cache_keeps_its_contents_though_the_failed_thread_is_inside_it(programs, tmp_path):
    path = after_failure(programs, tmp_path, "inside")
    [answer] = document_of("inspect", path, "Habits.recent")["answers"]
    assert answer["value"]["retained"] > 20_000 * 1000
    suspect = report(path)["suspects"][0]
    assert (suspect["class"], suspect["elements"]) == ("Habits$Lru", 20_000)


def test_a_long_chain_keeps_the_applications_step(start_jvm):
    jvm = start_jvm("Habits", "deep")
    suspect = report("-p", jvm.pid)["suspects"][0]
    chain = suspect["chain"]
    assert chain["length"] == 202 and chain["omitted"] > 100 and ".rest" in step_names(suspect)
    assert chain["length"] == sum(step["repeats"] for step in chain["steps"])
    assert "via .rest = " in output_of("-p", jvm.pid)


def test_values_show_which_field_varies(start_jvm):
    jvm = start_jvm("Habits", "meters")
    assert report("-p", jvm.pid)["variety"] is None
    assert re.search(r'(?s)of the 20,000 Habits\$Meter.*\.name is "http.requests"\n.*'
                     r'\.tags\[0\].value is "GET"\n +\.tags\[1\].key is "uri"\n +'
                     r'\.tags\[1\].value varies, with 100 values such as "/users/\d+", ',
                     output_of("-p", jvm.pid, "--values"))


def assert_lists_entries(path, keyed=(), indexed=(), unordered=()):
    names = [*keyed, *indexed, *unordered]
    answers = document_of("inspect", path, *(f"Shelves.{name}" for name in names))["answers"]
    for name, answer in zip(names, answers, strict=True):
        entries = answer["object"]["entries"]
        largest = entries["largest"][0]
        assert (answer["value"]["elements"], entries["size"]) == (100, 100), name
        assert 5000 < largest["value"]["retained"] < 5200, name
        assert (largest.get("key") or {}).get("value") == ("k70" if name in keyed else None), name
        assert largest.get("index") == (70 if name in indexed else None), name


def test_the_collections_of_libraries(debian, tmp_path):
    with Jvm(debian, tmp_path, "Shelves", "all") as jvm:
        run("-p", jvm.pid, "-o", tmp_path / "whole").summary()
        run("-p", jvm.pid, "-o", tmp_path / "redacted", "--redact").summary()
    assert_lists_entries(tmp_path / "whole", KEYED, INDEXED, UNORDERED)
    names = [f"Shelves.{name}" for name in (*KEYED, *INDEXED, *UNORDERED, "fastInts")]
    answers = document_of("inspect", tmp_path / "redacted", *names)["answers"]
    assert {each["question"]: each["value"]["elements"] for each in answers} == dict.fromkeys(
        names, 100)


@pytest.mark.fetched
def test_kotlins_collections(debian, tmp_path):
    jars = list((CACHE.parent / "tools/share").glob("gradle*/lib/kotlin-stdlib-*.jar"))
    if not jars:
        pytest.skip("needs the Kotlin library in Gradle: run scripts/fetch-tools")
    with Jvm(replace(debian, jars=(*debian.jars, *jars)), tmp_path, "Shelves", "kotlin") as jvm:
        run("-p", jvm.pid, "-o", tmp_path / "heap").summary()
    assert_lists_entries(tmp_path / "heap", ["kotlinMap"], ["kotlinList"], ["kotlinDeque"])


def test_a_cache_is_named_by_the_applications_field(debian, tmp_path):
    with Jvm(debian, tmp_path, "Shelves", "cache") as jvm:
        found = report("-p", jvm.pid)
    assert re.fullmatch(rf"{SIZE} of the heap are in the cache Shelves.products "
                        r"\(50,000 entries\)\.", found["diagnosis"][0]), found["diagnosis"]


def test_a_scala_object_is_named_as_its_programmer_writes_it(debian, tmp_path):
    with Jvm(debian, tmp_path, "Shelves", "object") as jvm:
        assert diagnosis_of(jvm).endswith("scala.collection.mutable.HashMap (size 20,000), held by "
                                          "scala.sys.SystemProperties.propertyHelp.")


def test_a_clojure_var_is_named_as_its_programmer_writes_it(debian, tmp_path):
    program = """(ns shop.prices) (def price-of (memoize (fn [id] (byte-array 1000))))
        (dotimes [id 30000] (price-of id)) (println "ready") (read-line) (System/exit 0)"""
    (tmp_path / "prices.clj").write_text(program)
    with Jvm(debian, tmp_path, "clojure.main", "prices.clj") as jvm:
        found = report("-p", jvm.pid)
    assert "PersistentHashMap (size 30,000), held by shop.prices/price-of" in found["diagnosis"][0]
    assert found["suspects"][0]["chain"]["application_field"] == "shop.prices/price-of"


def test_a_library_is_told_by_its_jar_whatever_its_package(programs, tmp_path):
    sources = {
        "acme/store/Table": "public class Table { public Object rows; }",
        "shop/app/Main": """public class Main {
            static final acme.store.Table orders = new acme.store.Table();
            public static void main(String[] args) throws Exception {
                orders.rows = new byte[Integer.parseInt(args[0]) << 20];
                System.out.println("ready");
                System.in.read();
            }
        }"""}
    for name, code in sources.items():
        package, _, simple = name.rpartition("/")
        (tmp_path / f"{simple}.java").write_text(f"package {package.replace('/', '.')}; {code}")
    programs.jdk.compile(tmp_path.glob("*.java"), tmp_path)
    for name in sources:
        with ZipFile(tmp_path / f"{name[:4]}.jar", "w") as jar:
            jar.write(tmp_path / f"{name}.class", f"{name}.class")
    jars = tuple(tmp_path.glob("*.jar"))
    for mib in ("1", "20"):
        with Jvm(replace(programs, jars=jars), tmp_path, "shop.app.Main", mib) as jvm:
            run("-p", jvm.pid, "-o", tmp_path / mib).summary()
    owner = "held by shop.app.Main.orders, through acme.store.Table.rows"
    assert report(tmp_path / "20")["diagnosis"][0].endswith(f"{owner}.")
    assert owner.encode() in run("diff", tmp_path / "1", tmp_path / "20").stdout
