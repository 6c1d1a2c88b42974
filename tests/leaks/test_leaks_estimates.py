"""`heapdump leaks`: which samples count, and for how much.

An estimate from n samples has a deviation of 1/sqrt(n). Every bound here is over 5 of those,
for the samples that are left after thinning.
"""
import pytest

from support.leaks import (KIB, MIB, SIZES, leak_at, leaks_at, leaks_in, on, on_sampling_jdks,
                           start_leaking, tell, thread_names, warm_up)
from support.matrix import on_jdks_with

BOUND = 16384


def about(truth):
    return pytest.approx(truth, rel=0.2)


@on_sampling_jdks
def test_a_slow_leak_ranks_first_beside_a_thread_that_keeps_nothing(start_jvm):
    jvm = start_leaking(start_jvm)
    turn = [on("leaker", "kilobyte", 1024), on("churner", "garbage", 50 * 1024)]
    found = leaks_in(jvm, turn * 16, interval="16k")
    first = found["leaks"][0]
    assert first == leak_at(found, "kilobyte") and thread_names([first]) == {"leaker"}
    assert first["estimated_bytes"] == about(16 * MIB)
    assert leaks_at(found, "garbage") == []
    assert found["samples"]["taken"] > 30 * found["samples"]["alive"]


@on_sampling_jdks
def test_estimates_are_near_the_truth_for_every_size(start_jvm):
    jvm = start_leaking(start_jvm)
    counts = {kind: 32 * MIB // SIZES[kind] for kind in ("small", "kilobyte", "large")}
    found = leaks_in(jvm, [on("leaker", *work) for work in counts.items()], interval="16k")
    assert found["interval"] == 16 * KIB
    for kind, name in (("small", "Leaking$Link"), ("kilobyte", "byte[]"), ("large", "long[]")):
        leak = leak_at(found, kind)
        assert (leak["class"], leak["estimated_bytes"], leak["estimated_objects"]) == (
            name, about(32 * MIB), about(counts[kind]))


@on_sampling_jdks
def test_estimates_for_objects_near_the_interval(start_jvm):
    """Here the weight depends most on how the JVM draws its distances."""
    jvm = start_leaking(start_jvm)
    for interval in ("1k", "2k", "4k"):
        found = leaks_in(jvm, ["clear", "end", on("leaker", "kilobyte", 8192)], interval=interval)
        assert leak_at(found, "kilobyte")["estimated_bytes"] == about(8 * MIB), interval


@on_sampling_jdks
def test_the_default_interval_on_a_thread_older_than_the_period(start_jvm):
    jvm = start_leaking(start_jvm, "-Xms600m", "-Xmx600m", "-Xmn500m")
    tell(jvm, warm_up("leaker"))
    found = leaks_in(jvm, [on("leaker", "kilobyte", 384 * 1024)], interval=None)
    assert found["interval"] == 512 * KIB
    assert leak_at(found, "kilobyte")["estimated_bytes"] == about(384 * MIB)


@on_sampling_jdks
def test_a_leak_amid_its_own_threads_garbage(start_jvm):
    """This thread's samples cost it so much that many of them are dropped."""
    jvm = start_leaking(start_jvm, "-Xmx512m")
    found = leaks_in(jvm, [on("leaker", "mixed", 160 * 1024)], interval="16k")
    assert leak_at(found, "kilobyte")["estimated_bytes"] == about(160 * MIB)
    assert leaks_at(found, "garbage") == []


@on_jdks_with("collector", [(11, "cms"), (17, "g1"), (21, "parallel"), (25, "serial")])
def test_only_what_is_strongly_held_counts_and_nothing_is_collected(programs, start_jvm, collector):
    jvm = start_leaking(start_jvm, *programs.jdk.collector(collector), "-Xms256m", "-Xmn128m")
    before = jvm.collections()
    found = leaks_in(jvm, [on("leaker", kind, 8192)
                           for kind in ("weak", "soft", "garbage", "kilobyte")])
    assert jvm.collections() == before
    assert leaks_at(found, "twin") == leaks_at(found, "garbage") == []
    assert leak_at(found, "kilobyte")["estimated_bytes"] == about(8 * MIB)
    counts = found["samples"]
    assert counts["uncollected"] > 3 * counts["alive"]


def test_what_was_let_go_or_is_older_than_the_period_is_no_leak(start_jvm):
    jvm = start_leaking(start_jvm)
    tell(jvm, on("early", "mapped", 4096))
    found = leaks_in(jvm, [on("leaker", "twin", 4096), "clear", on("leaker", "large", 8)])
    assert leaks_at(found, "twin") == leaks_at(found, "kilobyte") == []
    assert found["leaks"][0] == leak_at(found, "large")


@on_sampling_jdks
def test_thinning_keeps_old_and_new_in_proportion(start_jvm):
    work = [on("leaker", "kilobyte", 56 * 1024), on("leaker", "large", 128),
            on("leaker", "twin", 72 * 1024)]
    found = leaks_in(start_leaking(start_jvm), work, interval="2k")
    counts = found["samples"]
    assert counts["taken"] > 2 * BOUND and BOUND // 4 < counts["alive"]
    assert counts["uncollected"] <= BOUND
    old, heavy, new = (leak_at(found, site) for site in ("kilobyte", "large", "twin"))
    assert [leak["estimated_bytes"] for leak in (old, heavy, new)] == [
        about(56 * MIB), about(32 * MIB), about(72 * MIB)]
    assert old["age_ms"]["youngest"] >= new["age_ms"]["oldest"]


def test_an_early_leak_outlasts_a_flood_of_garbage(start_jvm):
    work = [on("leaker", "kilobyte", 32 * 1024), on("churner", "garbage", 256 * 1024)]
    found = leaks_in(start_leaking(start_jvm), work, interval="2k")
    assert found["samples"]["taken"] > 4 * BOUND
    assert leak_at(found, "kilobyte")["estimated_bytes"] == about(32 * MIB)
