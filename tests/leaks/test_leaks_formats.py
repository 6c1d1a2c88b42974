"""`heapdump leaks`: its formats, and the dump that it can leave."""
import json
import os
import re
import subprocess
import time
from collections import Counter
from datetime import datetime

import pytest

from support.command import run
from support.dumps import hprof
from support.java.jdk import installed_jdks
from support.java.visualvm import lines_from
from support.leaks import (KIB, MIB, SIZES, java_id, leak_at, leaking_jvm, leaks_in, line_of, on,
                           parsed, sampled, start_leaking, thread_names)
from support.matrix import on_jdks
from support.reports import group_path, only, report
from support.waiting import PATIENCE_SECONDS

LARGE = SIZES["large"]
FRESH = "clear", "end"
SEVEN_LEAKS = [on("leaker", kind, 1024) for kind in (
    "kilobyte", "queued", "seen", "mapped", "linked", "local", "thread-local")]
HOSTILE = ['quote" back\\slash', "two\nlines\r", "\033[2Jescape\a", "semi;colon 12", "%s%n",
           "::error::forged", "nul\0nul", "é\u4e2d\U0001f600", "lone\ud800", "long" * 2000, ""]
HOSTILE_WORK = [*FRESH, *(on((name, name), "large", 1) for name in HOSTILE),
                on("leaker", "odd-plugin", 1)]
CONTROLS = re.compile(r"[\0-\t\v-\x1f\x7f]")


@pytest.fixture(scope="module")
def jvm(programs, tmp_path_factory):
    # A thread that asks for C2 allocates all the string constants of its method's class.
    with leaking_jvm(programs, tmp_path_factory, "-XX:TieredStopAtLevel=1") as jvm:
        yield jvm
        jvm.assert_unharmed()


def output_of(jvm, requests, *arguments):
    """Insists on valid UTF-8."""
    return sampled(jvm, requests, *arguments).stdout.decode()


def test_json_describes_the_period(programs, jvm):
    began = time.time()
    found = leaks_in(jvm, [*FRESH, on("leaker", "large", 8)])
    ended = time.time()
    assert set(found) == {
        "schema", "command", "jvm", "time_ms", "duration_ms", "interval", "thread_selection",
        "method", "pause_ms", "samples", "estimated_bytes", "thread_groups", "leak_count", "leaks",
        "holder_count", "holders", "first_snapshot", "measured", "measured_ms", "why_unmeasured",
        "memory"}
    assert (found["schema"], found["command"], found["method"]) == (1, "leaks", "fork")
    assert (found["jvm"]["pid"], found["jvm"]["main_class"]) == (jvm.pid, "Leaking")
    assert found["jvm"]["jdk"].startswith(str(programs.jdk.version))
    assert began - 0.01 <= found["time_ms"] / 1000 <= ended + 0.01
    leak = leak_at(found, "large")
    assert set(leak) == {"class", "estimated_bytes", "estimated_objects", "samples", "age_ms",
                         "site", "stack", "stack_truncated", "threads", "chain"}
    assert (leak["samples"], leak["estimated_objects"], leak["estimated_bytes"]) == (
        8, 8, 8 * LARGE)
    for milliseconds in (found["duration_ms"], found["pause_ms"], leak["age_ms"]["oldest"]):
        assert 0 <= milliseconds <= (ended - began) * 1000


def test_text_tells_what_where_who_and_why(jvm):
    text = output_of(jvm, [*FRESH, on(("web", "leaker"), "large", 8)])
    line = line_of("Leaking.java", "new long[LARGE / 8]")
    for expected in ("2.0 MiB", "long[]", "Leaking.large", f"Leaking.java:{line}", "leaker", "web",
                     "Leaking.kept"):
        assert expected in text


@pytest.mark.parametrize("arguments, count", [([], 5), (["--top", 2], 2), (["--top", 7], 7)])
def test_text_lists_a_few(jvm, arguments, count):
    text = output_of(jvm, [*FRESH, *SEVEN_LEAKS], *arguments)
    assert len(re.findall(r"^ +root: ", text, re.MULTILINE)) == count, text


def test_json_counts_the_leaks_that_top_leaves_out(jvm):
    found = json.loads(output_of(jvm, [*FRESH, *SEVEN_LEAKS], "--format", "json", "--top", 2))
    assert len(found["leaks"]) == 2 and found["leak_count"] >= 7
    assert found["estimated_bytes"] == pytest.approx(7 * MIB, rel=0.2)


def stacks_in(text):
    matches = [re.fullmatch(r"(.+) ([1-9]\d*)", line) for line in text.split("\n")[:-1]]
    assert all(matches) and text.endswith("\n"), text
    stacks = {tuple(match[1].split(";")): int(match[2]) for match in matches}
    assert len(stacks) == len(matches), f"a stack is listed twice: {text}"
    return stacks


def test_collapsed_has_a_line_for_each_stack(jvm):
    # Neither the threads, nor the holders, nor the lines within a method are part of a stack here.
    work = [*FRESH, on("one", "large", 3), on("other", "large", 5), on("one", "kilobyte", 2048),
            on("one", "mapped", 2048), on("one", "deep", 1)]
    stacks = stacks_in(output_of(jvm, work, "--format", "collapsed"))
    outer = "java.lang.Thread.run", "Leaking$Worker.run", "Leaking.work"
    assert stacks[(*outer, "Leaking.large", "long[]")] == 8 * LARGE
    assert stacks[(*outer, "Leaking.kilobyte", "byte[]")] == pytest.approx(4 * MIB, rel=0.2)
    assert [size for stack, size in stacks.items() if "Leaking.deep" in stack] == [LARGE]


@pytest.mark.parametrize("name, arguments, start", [
    ("out.json", [], b"{"), ("out.jfr", [], b"FLR\0"), ("out.collapsed", [], b"java.lang.Thread"),
    ("out.jfr", ["--format", "json"], b"{")])
def test_the_ending_picks_the_format(jvm, tmp_path, name, arguments, start):
    result = sampled(jvm, [*FRESH, on("leaker", "large", 1)], "-o", tmp_path / name, *arguments,
                     "--thread", "leaker")
    assert (result.stdout, os.listdir(tmp_path)) == (b"", [name])
    assert (tmp_path / name).read_bytes().startswith(start)


def test_hostile_names_in_json(jvm):
    found = leaks_in(jvm, HOSTILE_WORK)
    threads = leak_at(found, "large")["threads"]
    for name in HOSTILE:
        thread = only(threads, id=java_id(jvm, (name, name)))
        assert thread["name"] == group_path(found, thread)[-1] == ("*" if name else None)


def test_hostile_names_in_text(jvm):
    text = output_of(jvm, [*FRESH, *(on((name, name), "odd-plugin", 1) for name in HOSTILE)])
    assert "LeakingPlugin.a" in text and "by thread *, in group system / main / *" in text
    assert not CONTROLS.search(text) and "::error" not in text
    assert not re.search(r"^(lines|b)", text, re.MULTILINE)


@pytest.mark.parametrize("form", ["text", "json", "jfr"])
def test_only_what_tells_the_pool_stays_of_a_name(jvm, form):
    """As the thread that allocated, as its group, and as the root of a chain."""
    work = [*FRESH, on(("tenant-s3cret", "Handling GET /export?token=s3cret"), "local", 1024),
            on("http-nio-8080-exec-7", "local", 1024)]
    output = sampled(jvm, work, "--format", form, "--top", 100, "--thread", "[Hh]*").stdout
    assert b"s3cret" not in output and b"export" not in output
    assert all(name in output for name in (b"Handling *", b"tenant-*", b"http-nio-8080-exec-7"))


def test_hostile_names_in_collapsed(jvm):
    text = output_of(jvm, HOSTILE_WORK, "--format", "collapsed")
    assert not CONTROLS.search(text)
    [stack] = [stack for stack in stacks_in(text) if stack[-2].startswith("LeakingPlugin.a")
               and stack[-1] == "int[]"]
    assert stack[-3] == "LeakingPlugin.accept" and stack[-2].endswith("c")


def jfr(version, *arguments):
    ended = subprocess.run(
        [installed_jdks()[version].tool("jfr"), "-J-XX:TieredStopAtLevel=1",
         "-J-Dfile.encoding=UTF-8", "-J-Dstdout.encoding=UTF-8", *map(str, arguments)],
        capture_output=True, timeout=PATIENCE_SECONDS)
    assert (ended.returncode, ended.stderr) == (0, b""), ended
    return ended.stdout.decode()


def events_in(programs, path):
    printed = jfr(programs.jdk.version, "print", "--json", "--stack-depth", 200, path)
    # `jfr` leaves some control characters as they are.
    events = json.loads(printed, strict=False)["recording"]["events"]
    return [event["values"] for event in events if event["type"] == "jdk.OldObjectSample"]


def events_at(events, method):
    return [event for event in events
            if event["stackTrace"] and event["stackTrace"]["frames"][0]["method"]["name"] == method]


def groups_of(event):
    names, group = [], event["eventThread"]["group"]
    while group:
        names.insert(0, group["name"])
        group = group["parent"]
    return names


def referrers(event):
    found, holder = [], event["object"]
    while holder["referrer"]:
        found.append(holder["referrer"])
        holder = holder["referrer"]["object"]
    return found


def recorded(jvm, directory, requests, *arguments):
    sampled(jvm, requests, "-o", directory / "leaks.jfr", *arguments)
    return directory / "leaks.jfr"


@on_jdks(17, 25)
def test_jfr_reads_every_field(programs, jvm, tmp_path):
    leaker = "web", "pool", "leaker"
    began = time.time()
    path = recorded(jvm, tmp_path, [
        *FRESH, on(("gone-1", "brief"), "plugin", 1), "end", "collect", on(leaker, "large", 5),
        on("framer-1", "local", 64), on("linker", "small", 4096)])
    ended = time.time()
    events = events_in(programs, path)

    arrays = events_at(events, "large")
    assert len({event["object"]["address"] for event in arrays}) == len(arrays) == 5
    for event in arrays:
        thread = event["eventThread"]
        assert (thread["javaName"], thread["javaThreadId"]) == ("leaker", java_id(jvm, leaker))
        assert groups_of(event) == ["system", "main", "web", "pool"]
        top = event["stackTrace"]["frames"][0]
        assert (top["method"]["type"]["name"], top["method"]["descriptor"], top["lineNumber"]) == (
            "Leaking", "()[J", line_of("Leaking.java", "new long[LARGE / 8]"))
        assert (event["object"]["type"]["name"], event["arrayElements"]) == ("[J", LARGE // 8 - 2)
        assert (event["objectSize"], event["weight"]) == (LARGE, LARGE)
        stamp = re.sub(r"\.\d+", "", event["allocationTime"]).replace("Z", "+00:00")
        assert began - 1 <= datetime.fromisoformat(stamp).timestamp() <= ended
        assert float(re.fullmatch(r"PT([\d.]+)S", event["objectAge"])[1]) <= ended - began
        _, elements, static = referrers(event)
        assert (elements["field"]["name"], static["field"]["name"]) == ("elementData", "kept")
        assert event["root"]["system"] and event["root"]["type"]
    # After the plugin's eight.
    assert sorted(referrers(event)[0]["array"]["index"] for event in arrays) == [*range(8, 13)]

    assert [groups_of(event) for event in events_at(events, "allocate")] == [
        ["system", "main", "gone-1"]] * 8
    [(system, kind, description)] = {
        (event["root"]["system"], event["root"]["type"], event["root"]["description"])
        for event in events_at(events, "kilobyte")}
    assert (system, kind) == ("Threads", "Stack Variable") and "framer-1" in description
    assert {event["arrayElements"] for event in events
            if event["object"]["type"]["name"] == "Leaking$Link"} == {-2**31}

    version = programs.jdk.version
    assert re.search(rf"jdk\.OldObjectSample +{len(events)} ", jfr(version, "summary", path))
    text = jfr(version, "print", path)
    assert text.count("jdk.OldObjectSample {") == len(events) and "Leaking.large()" in text
    if version == 25:
        view = jfr(version, "view", "--width", 200, "memory-leaks-by-site", path)
        assert "Leaking.large()" in view and "LeakingPlugin.allocate()" in view, view


@on_jdks(17, 25)
def test_jfr_reads_hostile_names_and_a_cut_stack(programs, jvm, tmp_path):
    path = recorded(jvm, tmp_path, [*HOSTILE_WORK, on("diver", "deep", 1)])
    events = events_in(programs, path)
    arrays = events_at(events, "large")
    assert len(arrays) == len(HOSTILE) + 1
    named = {(event["eventThread"]["javaName"], groups_of(event)[-1]) for event in arrays}
    assert named == {("*", "*"), ("", ""), ("*", "main")}
    assert len(events_at(events, 'a\nb\033 m"c')) == 8
    assert [len(event["stackTrace"]["frames"]) for event in arrays
            if event["stackTrace"]["truncated"]] == [128]


@on_jdks(17, 25)
def test_jfr_reads_a_recording_without_events(programs, jvm, tmp_path):
    path = recorded(jvm, tmp_path, [], "--thread", "none")
    assert events_in(programs, path) == []
    assert "OldObjectSample" not in jfr(programs.jdk.version, "print", path)
    assert re.search(r"Chunks: 1\b", jfr(programs.jdk.version, "summary", path))


DUMPED_WORK = [on("brief", "plugin", 1), "end", "collect", on("leaker", "large", 5),
               on("leaker", "small", 16 * KIB), on("leaker", "linked", 256)]


@pytest.mark.parametrize("programs, arguments", [
    pytest.param(version, arguments, id=f"jdk{version}-{arguments[-1]}") for version, arguments in (
        (11, ["-z", 0]), (17, ["-z", 1]), (21, ["--method", "freeze"]), (25, ["--redact"]))
], indirect=["programs"])
def test_in_a_dump_samples_cite_their_stacks(start_jvm, tmp_path, arguments):
    path = tmp_path / "heap.hprof.gz"
    found = leaks_in(start_leaking(start_jvm), DUMPED_WORK, "--dump", path, *arguments)
    assert path.read_bytes().startswith(b"JAVA" if arguments == ["-z", 0] else b"\x1f\x8b")
    heap = hprof.read(path)
    traces = heap.allocation_frames
    heap.assert_closed()
    assert "LeakingPlugin" not in {each.name for each in heap.classes.values()}
    cited = Counter((heap.type_name(each), frames[0].method) for each, frames in traces.items()
                    if frames)
    assert (cited["[J", "large"], cited["[I", "allocate"]) == (5, 8)
    assert cited["Leaking$Link", "small"] == sum(
        leak["samples"] for leak in found["leaks"] if leak["class"] == "Leaking$Link")
    for method in ("large", "allocate"):
        leak = leak_at(found, method)
        frames = traces[int(leak["chain"]["steps"][-1]["id"], 16)]
        assert [(each.holder.replace("/", "."), each.method, each.source, each.line)
                for each in frames] == [
            (each["class"], each["method"], each["file"], each["line"]) for each in leak["stack"]]


def test_other_readers_take_that_dump(start_jvm, visualvm, tmp_path):
    path = tmp_path / "heap.hprof"
    found = leaks_in(start_leaking(start_jvm), DUMPED_WORK, "--dump", path)
    array = leak_at(found, "allocate")["chain"]["steps"][-1]["id"]
    assert lines_from(visualvm, "RetainedSizes", path, array) == [f"{array} {LARGE}"]
    assert report(path)["suspects"][0]["retained"] > 13 * LARGE


def test_a_period_ends_by_itself_and_can_be_quiet(start_jvm):
    jvm = start_leaking(start_jvm)
    jvm.send("bustle")
    jvm.expect("ok")
    result = run("leaks", "-p", jvm.pid, "--duration", "300ms", "--format", "json", "-q",
                 "--thread", "bustle-*")
    assert result.status == 0 and "sampling JVM" not in result.stderr
    found = parsed(result)
    assert found["duration_ms"] >= 300
    assert all(name.startswith("bustle-") for name in thread_names(found["leaks"]))
