"""A reader that we did not write agrees with ours."""
import subprocess
from pathlib import Path

import pytest

from support import hprof
from support.command import run
from support.paths import TESTS

LIBRARY = Path("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar")


def test_visualvm_reads_the_dump(programs, sample, tmp_path):
    if not LIBRARY.exists():
        pytest.skip(f"needs {LIBRARY}, from the package visualvm")
    path = tmp_path / "sample.hprof"
    run("-p", sample.pid, "-o", path).summary()
    programs.jdk.compile([TESTS / "java/visualvm/SecondReader.java"], tmp_path, LIBRARY)
    command = [programs.jdk.tool("java"), "-cp", f"{LIBRARY}:{tmp_path}", "SecondReader", path]
    output = subprocess.check_output(command, text=True)

    heap = hprof.read(path)
    assert dict(line.split("=", 1) for line in output.splitlines()) == {
        "classes": str(len(heap.classes)),
        "objects": str(len(heap.objects)),
        "frames": str(sum(len(thread.frames) for thread in heap.threads.values())),
        "large": str(-2**63 + 3),
        "rooted": "true",
        "retained links": "20000",
        "class path": str(programs.directory),
    }
