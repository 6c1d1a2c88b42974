"""What reports, comparisons and `watch` say of memory outside the heap."""
import gzip
import re
import signal

import pytest

from support.command import GREW, Running, run
from support.java.jvm import Jvm
from support.matrix import on_jdks
from support.natives import native_cause, take
from support.reports import FORMATS, MIB, assert_inert, document_of, only, output_of, report
from support.system.cgroup import child_cgroup

FLAGS = ["-Xint", "-Xms128m", "-Xmx128m", "-Xmn64m"]
OUTSIDE = r"[\d.]+ MiB of the [\d.]+ MiB resident are outside the heap, "
CASES = {
    "sessions 400": (r"in 400 java.util.zip.Deflater, held by Natives.sessions\.", "Close each"),
    "garbage 400": (r"in 400 java.util.zip.Deflater that are garbage and were never closed\.",
                    "Close each one where it is used"),
    "threads 200": (r"in thread stacks, mostly those of 200 threads named session-N\.", "-Xss"),
    "burst 2000": (r"in memory that was freed, and that malloc keeps; that is no leak, and a trim "
                   r"would give back 9\d.\d MiB\.", "MALLOC_ARENA_MAX"),
    "forgotten 25000": (r"in blocks from malloc that no Java object owns; .* are 2[45],\d+ blocks "
                        r"of 4,208 bytes\.", "dropped without close"),
    "codecs 5000": (r".* objects of the C\+\+ class shop::Codec in libnatives.so\.", "dropped"),
    "list 500000": (r"in blocks from malloc behind Natives.list\.", "Have it free"),
    "mapped 100": (r"in other mappings\.", "pmap"),
}


@pytest.mark.parametrize("request_", CASES)
def test_the_first_sentence_names_the_owner_and_blames_no_bystander(start_jvm, request_):
    jvm = start_jvm("Natives", flags=FLAGS)
    take(jvm, "catalog 1200", request_)
    text = output_of("-p", jvm.pid)
    _, first, step, end, *_ = map(str.strip, text.split("\n"))
    sentence, advice = CASES[request_]
    assert re.fullmatch(OUTSIDE + sentence, first) and advice in step and not end, text
    assert "catalog" not in text and len(text.splitlines()) <= 56, text


def test_several_owners_lead_together(start_jvm):
    jvm = start_jvm("Natives", flags=FLAGS)
    take(jvm, "catalog 600", "pages 2000", "boxes 50", "sessions 100", "forgotten 6000")
    assert re.fullmatch(OUTSIDE + r"with several owners; the largest part, 38.\d MiB, is in 2,000 "
                        r"Natives\$Page, held by Natives.pages\.",
                        report("-p", jvm.pid)["diagnosis"][0])


def test_a_larger_heap_comes_first(start_jvm):
    jvm = start_jvm("Natives")
    take(jvm, "catalog 10000", "pages 4000")
    found = report("-p", jvm.pid)
    [sentence] = found["diagnosis"]
    assert sentence.endswith("held by Natives.catalog.")
    cause = native_cause(found)
    assert not cause["leads"] and cause["owners"][0]["holders"][0]["owner"] == "Natives.pages"


def test_a_heap_that_is_nearly_full_is_no_bystander(start_jvm):
    jvm = start_jvm("Natives", flags=["-Xmx48m"])
    take(jvm, "catalog 2000", "pages 8000")
    outside, _, inside = report("-p", jvm.pid)["diagnosis"]
    assert outside.endswith("Natives.pages.") and inside.endswith("Natives.catalog.")


@on_jdks(25)
def test_segments_that_fill_direct_memory_are_named(programs, tmp_path):
    (tmp_path / "Segments.java").write_text("""
        public class Segments {
            static final java.lang.foreign.Arena SCRATCH = java.lang.foreign.Arena.ofAuto();
            public static void main(String[] args) {
                while (true) SCRATCH.allocate(64 << 10).fill((byte) 1);
            }
        }""")
    programs.jdk.compile([tmp_path / "Segments.java"], tmp_path, release=25)
    run("run", "-o", tmp_path / "heap.hprof", "--", programs.jdk.tool("java"), "-Xmx64m", "-cp",
        tmp_path, "Segments")
    error, cause, *_ = found = report(tmp_path / "heap.hprof")["diagnosis"]
    assert "ran out of direct memory" in error and cause.endswith("held by Segments.SCRATCH.")
    assert "Direct buffers" not in str(found)


@pytest.fixture(scope="module")
def stages(programs, tmp_path_factory):
    directory = tmp_path_factory.mktemp("dumps")
    with Jvm(programs, tmp_path_factory.mktemp("jvm"), "Natives", flags=FLAGS) as jvm:
        for name, requests in {"old": ["pages 1000", "sessions 40"],
                               "new": ["pages 4000", "catalog 100", "threads 10"]}.items():
            take(jvm, *requests)
            run("-p", jvm.pid, "-o", directory / name).summary()
    return directory / "old", directory / "new"


def test_a_comparison_starts_with_what_grew_most(stages):
    text = run("diff", *stages).stdout.decode()
    assert re.search(r"\n  Memory outside the heap grew by 8\d.\d MiB; the largest change is "
                     r"\+76.\d MiB in malloc, behind Natives\$Page.address.\n  The reachable", text)
    memory = document_of("diff", *stages)["memory"]
    assert memory["groups"][0]["change"] == pytest.approx(4000 * 20_016, rel=0.01)
    assert only(memory["kinds"], kind="stacks")["change"] > 4 * MIB
    assert all(abs(group["change"]) < MIB for group in memory["groups"][1:])
    assert "outside the heap" not in run("diff", *reversed(stages)).stdout.decode()


def test_leaks_says_when_the_growth_is_outside_the_heap(start_jvm):
    jvm = start_jvm("Natives", flags=FLAGS)
    with Running("leaks", "-p", jvm.pid, "--duration", "10m") as running:
        running.await_line("sampling")
        take(jvm, "pages 3000")
        running.send_signal(signal.SIGINT)
        first = running.finish().stdout.decode().splitlines()[1]
    assert re.fullmatch(r"  Memory outside the heap grew .* behind Natives\$Page.address\.", first)


def test_the_gate_is_on_the_heap_alone(stages):
    assert run("diff", *stages, "--fail-over", "4M").status == 0
    assert run("diff", *stages, "--fail-over", "1M").status == GREW


@pytest.mark.parametrize("form", FORMATS)
def test_names_in_the_notes_stay_text(stages, tmp_path, form):
    plain = gzip.decompress(stages[1].read_bytes())
    hostile = b"%0a::x%1b<i>%ff`##["
    assert plain.count(b"Natives$Page.address") == 1
    (tmp_path / "heap").write_bytes(plain.replace(b"Natives$Page.address", hostile.ljust(20, b"x")))
    for arguments in ["report"], ["diff", stages[0]]:
        text = run(*arguments, tmp_path / "heap", "--format", form).stdout.decode()
        assert_inert(text.replace("\t", "") if form == "html" else text)
        assert re.search(r"\\xff|\\ufffd|\ufffd", text) and (form != "html" or "<i>" not in text)


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags, requests, sentence", [
    (FLAGS, ["catalog 1200", "sessions 900"], "Deflater, held by Natives.sessions"),
    (["-Xint", "-Xmx1g", "-Xms250m", "-XX:+AlwaysPreTouch"], ["catalog 1200"],
     "The heap is too large for the limit of 320.0 MiB"),
], ids=["native", "heap"])
def test_a_watched_jvm_is_explained_from_within_its_limit(start_jvm, tmp_path, flags, requests,
                                                          sentence):
    with child_cgroup("memory") as cgroup, start_jvm(
            "Natives", flags=flags, launcher=cgroup.launcher) as jvm:
        take(jvm, *requests)
        cgroup.limit_memory(320 * MIB)
        with Running("watch", "-p", jvm.pid, "--at-memory", "80%", "-o", tmp_path / "heap.hprof",
                     launcher=cgroup.launcher) as running:
            running.await_line("total")
            jvm.send("pages 100000")
            said = running.finish().stderr
    assert re.search(r"\n  charged  the JVM [23]\d\d.\d MiB, other processes .*, tmpfs", said)
    found = report(tmp_path / "heap.hprof")
    assert sentence in found["diagnosis"][0], found["diagnosis"]
    assert found["jvm"]["threshold"]["kind"] == "memory"
    assert re.search(r"\n  cgroup's limit 320.0 MiB, charged .*\n  dumped for --at-memory, at 2",
                     output_of(tmp_path / "heap.hprof"))
