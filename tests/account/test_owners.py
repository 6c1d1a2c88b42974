"""Who owns malloc's blocks, against what malloc says that each kind took."""
import pytest

from support.command import run
from support.dumps import hprof
from support.matrix import on_every_jdk
from support.natives import account, native_cause, take
from support.reports import MIB, only, report

QUIET = ["-Xint", "-Xms256m"]
STALE = "closed 300", "fast 300000", "numbers 500000"


def allocated_behind(found, field_end):
    return sum(group["allocated"] for group in found["groups"]
               if (group["field"] or "").endswith(field_end))


@on_every_jdk
@pytest.mark.parametrize("before", [(), STALE], ids=["fresh", "stale"])
def test_each_field_has_what_it_took(start_jvm, before):
    jvm = start_jvm("Natives", flags=QUIET)
    take(jvm, *before)
    truth = take(jvm, "sessions 100", "inflaters 500", "pages 1000", "table 500", "boxes 20",
                 "buffers 100", "list 50000", "forgotten 2000", "codecs 500")
    truth["zip"] = truth["sessions"] + truth["inflaters"]
    found = account(jvm)
    for kind, field in {"zip": "ZStreamRef.address", "pages": "Natives$Page.address",
                        "table": "long[]", "boxes": "java.lang.Long.value",
                        "buffers": "java.nio.Buffer.address", "list": "Natives.list"}.items():
        assert allocated_behind(found, field) == pytest.approx(truth[kind], rel=0.02), kind
    assert allocated_behind(found, "Closed.address") < MIB
    forgotten = only(found["groups"], owner="nobody", block_size=4208)
    codecs = only(found["groups"], owner="nobody", native_class="shop::Codec")
    assert forgotten["allocated"] == pytest.approx(truth["forgotten"], rel=0.02)
    assert codecs["allocated"] == pytest.approx(truth["codecs"], rel=0.02)
    assert codecs["library"] == "libnatives.so"
    assert not any(group["approximate"] for group in found["groups"] if group["resident"] > 4 * MIB)


def test_a_stale_pointer_of_the_jvms_takes_no_list_away(start_jvm):
    jvm = start_jvm("Natives", flags=QUIET)
    before = only(account(jvm)["groups"], owner="jvm")["allocated"]
    truth = take(jvm, "list 50000", "stale 1")["list"] + take(jvm, "list 1000")["list"]
    found = account(jvm)
    assert allocated_behind(found, "Natives.list") == pytest.approx(truth, rel=0.02)
    assert only(found["groups"], owner="jvm")["allocated"] < before + 2 * MIB


@on_every_jdk
def test_live_owners_have_holders_and_the_others_are_garbage(start_jvm):
    jvm = start_jvm("Natives", flags=QUIET)
    take(jvm, "sessions 300", "garbage 100", "soft 50")
    owner = native_cause(report("-p", jvm.pid))["owners"][0]
    assert (owner["class"], owner["garbage"]) == ("java.util.zip.Deflater", 100)
    assert (owner["holders"][0]["owner"], owner["holders"][0]["count"]) == ("Natives.sessions", 300)
    assert owner["garbage_size"] == pytest.approx(owner["resident"] * 100 / 450, rel=0.03)


def test_a_redacted_dump_has_its_owners_and_no_address(start_jvm, tmp_path):
    jvm = start_jvm("Natives", flags=QUIET)
    take(jvm, "pages 4000")
    run("-p", jvm.pid, "--redact", "-z", 0, "-o", tmp_path / "heap.hprof").summary()
    hprof.read(tmp_path / "heap.hprof").assert_closed()
    found = report(tmp_path / "heap.hprof")
    assert "in 4,000 Natives$Page, held by Natives.pages." in found["diagnosis"][0]
    notes = (tmp_path / "heap.hprof").read_bytes().split(b"heapdump memory 1:")[1].split(b"\1")[0]
    assert max(int(word) for word in notes.split() if word.isdigit()) < 1 << 30


def test_past_the_number_of_blocks_the_split_stays(start_jvm):
    jvm = start_jvm("Natives")
    took = take(jvm, "specks 2200000")["specks"]
    found = report("-p", jvm.pid)
    memory = found["memory"]
    assert (memory["no_owners"], memory["groups"]) == ("blocks", [])
    assert took < memory["kinds"]["malloc_used"] < took + 30 * MIB
    assert "since malloc had more blocks than heapdump follows" in found["diagnosis"][0]


def test_a_frozen_jvm_does_not_wait_for_the_owners_of_a_small_part(start_jvm):
    jvm = start_jvm("Natives", flags=[*QUIET, "-XX:+AlwaysPreTouch"])
    assert account(jvm, "--method", "freeze")["no_owners"] == "small"
    assert account(jvm, "--method", "fork")["no_owners"] is None
    take(jvm, "pages 3000")
    assert account(jvm, "--method", "freeze")["groups"][0]["field"] == "Natives$Page.address"
