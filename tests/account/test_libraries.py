"""Native memory of libraries as Debian packages them."""
from pathlib import Path

import pytest

from support.java.jvm import Jvm
from support.reports import only, report


@pytest.mark.parametrize("library, count, field", [
    ("zstd", 100, "com.github.luben.zstd.ZstdOutputStreamNoFinalizer.stream"),
    ("jna", 1000, "com.sun.jna.Memory$MemoryDisposer.peer"),
    ("sqlite", 200, "org.sqlite.core.NativeDB.pointer")])
def test_handles_that_are_kept_open(debian, tmp_path, library, count, field):
    flags = ["-Xint", "-Xmx64m", "-Djava.library.path=" + ":".join(
        str(path) for path in [*Path("/usr/lib").glob("*/jni"), *Path("/usr/lib").glob("*-gnu")])]
    with Jvm(debian, tmp_path, "NativeHandles", library, count, flags=flags) as jvm:
        truth = int(jvm.read_line())
        jvm.expect("ready")
        found = report("-p", jvm.pid)
    assert found["diagnosis"][0].endswith(", held by NativeHandles.open."), found["diagnosis"]
    group = only(found["memory"]["groups"], field=field)
    assert (group["count"], group["allocated"]) == (pytest.approx(count, rel=0.03),
                                                    pytest.approx(truth, rel=0.02))


def test_nettys_pools_stay_a_matter_of_buffers(debian, tmp_path):
    with Jvm(debian, tmp_path, "NettyBuffers", "pooled") as jvm:
        found = report("-p", jvm.pid)
    assert found["diagnosis"][0].startswith("Direct buffers take")
    assert only(found["memory"]["groups"], field="java.nio.Buffer.address")[
        "allocated"] == pytest.approx(only(found["causes"], kind="buffers")["direct"], rel=0.02)
