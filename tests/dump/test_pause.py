"""The pause that a summary gives is no shorter than the one that the JVM logs."""
import json
import os
import re

from support.command import run
from support.matrix import on_jdks


@on_jdks(17, 21)
def test_the_pause_covers_the_safepoint_of_a_jvm_with_many_threads(start_jvm):
    jvm = start_jvm("Busy", "in-place", flags=["-Didlers=1000", "-Xlog:safepoint:file=pauses.log"])
    result = run("-p", jvm.pid, "-o", os.devnull, "--method", "fork", "--json", "-")
    assert result.status == 0, result.stderr
    jvm.assert_running()
    logged = re.findall(r'"(?:ClassLoaderStatsOperation|PrintThreads)".* At safepoint: (\d+) ns',
                        (jvm.directory / "pauses.log").read_text())
    paused = json.loads(result.stdout)["jvms"][0]["dump"]["longest_pause_ms"]
    assert paused >= max(map(int, logged)) / 1e6 - 0.1  # it is rounded
