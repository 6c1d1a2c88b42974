"""The default text names the line to change, whichever way a real JVM runs out of memory."""
import re
import subprocess

import pytest

from support.command import run
from support.dumps import hprof
from support.java.jvm import Jvm, clean_environment
from support.leaks import line_of
from support.matrix import on_every_jdk, on_jdks, on_jdks_with
from support.reports import MIB, only, output_of, report, step_names
from support.supervised import supervise
from support.system.cgroup import child_cgroup
from support.waiting import PATIENCE_SECONDS

NO_CLEANERS = ["-Dio.netty.tryReflectionSetAccessible=true",
               "--add-opens=java.base/java.nio=ALL-UNNAMED",
               "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED"]


class Told:
    """The report on one dump, as text and as JSON."""

    def __init__(self, path):
        self.text, self.found = output_of(path), report(path)
        self.opening = self.text.partition("\n\n")[0]
        assert len(self.text.splitlines()) <= 60 and "harmless" not in self.opening
        assert all(sentence in self.opening for sentence in self.found["diagnosis"])

    def cause(self, kind):
        assert [each["kind"] for each in self.found["causes"]] == [kind], self.text
        return self.found["causes"][0]


def place(text):
    return f"Causes.java:{line_of('Causes.java', text)})"


def failing(programs, cause, *flags):
    return programs.command("Causes", "fail", cause, flags=["-Xmx64m", *flags])


def after_failure(programs, directory, cause, *flags, options=(), launcher=()):
    supervise("-o", "oom", *options, command=[*launcher, *failing(programs, cause, *flags)],
              cwd=directory)
    told = Told(directory / "oom")
    assert "harmless" not in told.text
    return told


def of_jvm(jvm, directory, *options):
    run("-p", jvm.pid, "-o", directory / "heap", "-z", 1, *options).summary()
    return Told(directory / "heap")


def without_options(programs, directory, cause, *flags):
    """The JDK's own dump, which has no notes."""
    subprocess.run(failing(programs, cause, "-XX:+HeapDumpOnOutOfMemoryError", *flags),
                   cwd=directory, env=clean_environment(), capture_output=True,
                   timeout=PATIENCE_SECONDS)
    [path] = directory.iterdir()
    return Told(path)


@on_jdks(8, 17, 25)
def test_a_stuck_finalizer(programs, tmp_path):
    told = after_failure(programs, tmp_path, "finalizers")
    cause = told.cause("finalizers")
    assert cause["class"] == "Causes$Session" and 45 * MIB < cause["heap_size"] < 64 * MIB
    assert cause["class_count"] == pytest.approx(cause["heap_size"] / 20_032, abs=5)
    assert re.search(r"(?s)for finalization.*thread Finalizer is.*Session\.finalize", told.text)
    assert re.search(r"byte\[\] \(.* MiB held only by finalizers\)", told.text)


def test_garbage_that_no_collection_has_seen_is_no_backlog(start_jvm, tmp_path):
    told = of_jvm(start_jvm("Causes", "grow", "garbage", flags=["-Xmn128m"]), tmp_path)
    assert told.found["totals"]["final"]["size"] > 16 * MIB and told.found["causes"] == []


@on_every_jdk
def test_direct_buffers_count_once_with_their_views(programs, tmp_path):
    told = after_failure(programs, tmp_path, "buffers", "-XX:MaxDirectMemorySize=40m",
                         options=["--redact"])
    cause, jvm = told.cause("buffers"), told.found["jvm"]
    assert told.found["error"]["kind"] == "direct" and jvm["direct_limit"] == 40 * MIB
    assert 39 * MIB <= cause["direct"] == jvm["direct_used"] < 41 * MIB
    assert cause["holders"][0]["owner"] == "Causes.kept" and cause["holders"][0]["size"] >= 39 * MIB
    assert "the limit is 40.0 MiB" in told.opening and "held by Causes.kept" in told.opening
    assert place("allocateDirect") in told.opening and " MiB resident: " in told.text


@on_jdks(8, 21)
def test_a_mapped_file_but_not_the_jdks_image(start_jvm, tmp_path):
    cause = of_jvm(start_jvm("Causes", "grow", "mapped"), tmp_path).cause("buffers")
    assert cause["mapped"] == 64 * MIB and cause["direct"] < MIB
    assert cause["holders"][0]["owner"] == "Causes.kept"


@on_jdks(8, 17, 25)
def test_loaders_that_fill_metaspace(programs, tmp_path):
    told = after_failure(programs, tmp_path, "loaders", "-Xmx256m", "-XX:MaxMetaspaceSize=12m",
                         "-Xint")
    group = told.cause("loaders")["groups"][0]
    assert told.found["error"]["kind"] == "metaspace"
    assert told.found["jvm"]["metaspace_limit"] == 12 * MIB
    assert group["class"] == "java.net.URLClassLoader" and group["loaders"] > 300
    assert group["loaders"] - 2 <= group["stale"] == group["duplicates"] == group["classes"] - 1
    assert re.search(r"Causes\$Guest.*pinned by Causes\.kept", told.opening)
    assert "via <loader> = java.net.URLClassLoader" in told.text


@on_jdks_with("pin", [(8, "thread_local"), (17, "jdbc_driver"), (25, "thread")])
def test_closed_loaders_and_what_pins_them(start_jvm, tmp_path, pin):
    jvm = start_jvm("Causes", "grow", "redeploys", flags=[f"-Dpin={pin}"])
    cause = of_jvm(jvm, tmp_path, "--redact").cause("loaders")
    assert (cause["pin"], cause["holders"][0]["count"]) == (pin, 5)
    assert [cause["groups"][0][key] for key in ("loaders", "stale", "stopped")] == [6, 5, 5]


@on_jdks(8, 17, 25)
def test_humongous_arrays(programs, tmp_path):
    told = after_failure(programs, tmp_path, "humongous", "-XX:+UseG1GC")
    cause = told.cause("humongous")
    assert cause["region_size"] == MIB and cause["holders"][0]["owner"] == "Causes.kept"
    assert cause["holders"][0]["size"] == cause["holders"][0]["count"] * MIB > 50 * MIB
    assert re.search(r"in one java.util.ArrayList .*, held by Causes.kept\.$", told.opening)
    assert "whole regions of 1.0 MiB" in told.text and "G1HeapRegionSize" not in told.text
    assert "not full" not in told.opening
    assert "the limit is 64.0 MiB" in told.opening


def test_one_request_that_is_too_large(programs, tmp_path):
    told = after_failure(programs, tmp_path, "request")
    assert place("new long[") in told.opening and "not full" in told.opening


@on_jdks(8, 17, 25)
def test_an_executors_backlog(programs, tmp_path):
    supervise("-o", "oom", command=failing(programs, "backlog"), cwd=tmp_path)
    told = Told(tmp_path / "oom")
    cause = told.cause("backlog")
    assert cause["class"] == "Causes$Mail" and cause["count"] == cause["class_count"] > 50_000
    assert cause["count"] == only(told.found["suspects"],
                                  class_="java.util.concurrent.LinkedBlockingQueue")["elements"]
    assert (cause["threads"], cause["threads_with_stack"], cause["thread"]) == (2, 2, "mailer")
    assert re.search(r"(?s)all are Causes\$Mail.*mailer.*at Causes\.hang", told.text)


@on_jdks_with("executor", [(11, "scheduled"), (17, "fork-join"), (25, "fork-join")])
def test_other_executors(start_jvm, tmp_path, executor):
    cause = of_jvm(start_jvm("Causes", "grow", executor), tmp_path).cause("backlog")
    assert (cause["class"], cause["count"], cause["threads"]) == ("Causes$Mail", 10_000, 1)


@pytest.mark.needs_root
@on_jdks(8, 21)
def test_too_many_threads(programs, tmp_path):
    with child_cgroup("pids") as cgroup:
        cgroup.limit_tasks(150)
        told = after_failure(programs, tmp_path, "threads", launcher=cgroup.launcher)
    pool = told.cause("threads")["pools"][0]
    assert pool["pattern"] == "pool-N-thread-N" and pool["threads_with_stack"] > 80
    assert place("newSingleThreadExecutor") in told.opening and "at Causes.hang" in told.text


def test_a_cache_of_soft_references(start_jvm, tmp_path):
    told = of_jvm(start_jvm("Causes", "grow", "soft"), tmp_path)
    [holder] = [each for each in told.cause("soft_references")["holders"] if each["size"] > MIB]
    assert (holder["owner"], holder["count"], holder["size"]) == ("Causes.thumbnails", 200,
                                                                  200 * 100_016)
    assert "static Causes.thumbnails = java.util.HashMap (size 200)" in told.text


@pytest.mark.parametrize("cause, flags, words", [
    ("humongous", ["-XX:+UseG1GC"], "held by Causes.kept"),
    ("finalizers", [], "wait for finalization"),
    ("loaders", ["-Xmx256m", "-XX:MaxMetaspaceSize=12m", "-Xint"], "pinned by Causes.kept")])
def test_what_the_jdks_own_dump_shows(programs, tmp_path, cause, flags, words):
    told = without_options(programs, tmp_path, cause, *flags)
    assert told.found["jvm"] is None and told.found["error"] and told.cause(cause)
    assert words in told.opening and "Thread main ran out of memory" in told.opening


@on_jdks_with("method", [(8, "fork"), (17, "freeze"), (17, "jvm"), (25, "jvm")])
def test_the_notes_on_the_jvm(programs, start_jvm, tmp_path, method):
    with child_cgroup("memory") as cgroup, start_jvm(
            "Causes", "grow", "soft", launcher=cgroup.launcher,
            flags=["-XX:+UseG1GC", "-XX:MaxMetaspaceSize=99m"]) as jvm:
        cgroup.limit_memory(2048 * MIB)
        jvm.send("collect")
        jvm.expect("ok")
        found = of_jvm(jvm, tmp_path, "--method", method).found
    notes = found["jvm"]
    assert found["error"] is None and notes["jdk"].startswith(str(programs.jdk.version))
    assert [notes[key] for key in ("collector", "heap_limit", "region_size", "metaspace_limit",
                                   "cgroup_limit")] == ["G1", 256 * MIB, MIB, 99 * MIB, 2048 * MIB]
    assert 0 < notes["metaspace_used"] < 16 * MIB < notes["resident"] < 512 * MIB
    assert method == "jvm" or found["totals"]["size"] <= notes["heap_used"] < 64 * MIB
    assert hprof.read(tmp_path / "heap").statics("Causes")["thumbnails"]


def of_program(debian, directory, main, *arguments, flags=()):
    (directory / "jvm").mkdir()
    with Jvm(debian, directory / "jvm", main, *arguments, flags=flags) as jvm:
        return of_jvm(jvm, directory, "--redact")


def test_tomcat_after_19_reloads(debian, tmp_path):
    told = of_program(debian, tmp_path, "TomcatReloads")
    group = told.cause("loaders")["groups"][0]
    assert (group["class"].rpartition(".")[2], group["loaders"], group["stale"]) == (
        "ParallelWebappClassLoader", 20, 19)
    assert "19 are pinned by a thread local" in told.opening
    assert re.search(r"via \.table\[\d+\]\.value = ShopListener", told.text)


@pytest.mark.parametrize("use", ["pooled", "unpooled", "dropped"])
def test_nettys_buffers(debian, tmp_path, use):
    told = of_program(debian, tmp_path, "NettyBuffers", use, flags=NO_CLEANERS)
    cause = told.cause("buffers")
    assert 64 * MIB <= cause["direct"] < 65 * MIB
    if use == "dropped":
        assert "without release()" in told.opening and cause["netty"]["reachable"] == 0
    else:
        assert "held by NettyBuffers.unsent" in told.opening
        assert cause["holders"][0]["size"] > 62 * MIB and bool(cause["netty"]) == (use == "pooled")


def test_a_table_of_h2_is_reached_through_its_store(debian, tmp_path):
    told = of_program(debian, tmp_path, "Tables")
    steps = step_names(told.found["suspects"][0])
    assert steps[0] == "org.h2.engine.Engine.DATABASES" and ".store" in steps
    assert "more steps" not in told.text and ".lobStorage" not in steps
