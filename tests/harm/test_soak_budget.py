"""Whatever befalls a dump in a pod at its limit, the JVM lives and no dump is torn."""
import json
import os

import pytest

from support.dumps import hprof
from support.dumps.instant import assert_pages_are_whole
from support.matrix import on_jdks_with
from support.soak import checked
from support.system.guest import run_pod
from support.system.mishaps import Mishaps
from support.system.pod import FULL_SIZE, shared_pod


@pytest.mark.soak(share=0.8, usually=4)
@on_jdks_with("collector", [(8, "parallel"), (17, "g1"), (21, "serial"), (25, "g1"), (17, "ZGC"),
                            (25, "ZGC")])
@pytest.mark.unsanitized
def test_mishaps_at_the_limit(programs, start_jvm, tmp_path, collector, chance, rounds, tally):
    flags = [*FULL_SIZE, *programs.jdk.collector(collector), "-Xmn256m", "-XX:+StartAttachListener"]
    with shared_pod() as pod, start_jvm(
            "Rewriting", 48, 0, "garbage", flags=flags,
            launcher=[*pod.application.container, "choom", "-n", "999", "--"]) as jvm:
        mishaps = Mishaps(jvm, pod, tmp_path, chance, spares_mib=(64, 128))
        for _ in range(rounds):
            tally[f"at the limit, {mishaps.suffer_one()}"] += 1
            if mishaps.path.exists():
                checked(jvm, mishaps.path, assert_pages_are_whole)
        jvm.assert_finishes()


@pytest.mark.soak(share=0.2)
@pytest.mark.soak_only
@pytest.mark.parametrize("cpus, adjustment, collector, garbage", [
    (2, -997, "G1", "noise"), (16, 970, "G1", "noise"), (2, 970, "G1", "zeros"),
    (2, 970, "Z", "zeros")])
@pytest.mark.parametrize("release", ["bullseye", "bookworm", "trixie", "unstable"])
def test_the_same_where_the_kernel_kills_the_whole_group(programs, tmp_path, release, cpus,
                                                         adjustment, collector, garbage, chance,
                                                         rounds, tally):
    """Kubernetes gives those adjustments to Guaranteed and to small Burstable pods."""
    results = run_pod(programs, tmp_path, release, cpus, adjustment=adjustment, rounds=rounds,
                      collector=collector, garbage=garbage, seed=chance.random())
    outcomes = json.loads((results / "outcomes").read_text())
    assert len(outcomes) == rounds
    for number, outcome in enumerate(outcomes):
        path = results / str(number)
        if path.exists() or "whole" in outcome:
            assert_pages_are_whole(hprof.read(path))
            os.unlink(path)
        tally[f"at the limit in a {release} guest with {cpus} CPUs, {collector}GC, {outcome}"] += 1
