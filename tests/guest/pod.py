"""Runs in the guest, as root, and leaves dumps in /exchange/results for test_soak_budget.py."""
import json
import platform
import random
import shutil
import time
from pathlib import Path

from support.java.jdk import Jdk
from support.java.jvm import Jvm
from support.java.programs import Programs
from support.system.cgroup import MOUNT
from support.system.mishaps import Mishaps
from support.system.pod import shared_pod
from support.system.protection import SHARED_HUGE_PAGES, kernel_can_protect

EXCHANGE = Path("/exchange")
FLAGS = ("-Xms160m", "-Xmx160m", "-Xmn96m", "-XX:+AlwaysPreTouch", "-XX:+StartAttachListener",
         "-XX:TieredStopAtLevel=1")


def suffer(adjustment, rounds, collector, garbage, seed):
    programs = Programs(Jdk(Path((EXCHANGE / "java").read_text()).parents[1]), EXCHANGE / "classes")
    dumps, results, outcomes = Path("/disk/dumps"), EXCHANGE / "unfinished", []
    dumps.mkdir()
    results.mkdir()
    (MOUNT / "cgroup.subtree_control").write_text("+memory +cpu")
    Path("/sys/kernel/mm/transparent_hugepage/enabled").write_text("always")
    if kernel_can_protect(platform.release(), platform.machine(), has_huge_pages=True):
        SHARED_HUGE_PAGES.write_text("always")
    # So that its code is not charged to the pod. The JVM would wait for the host to read that
    # again, and never get to its limit within the lease.
    for path in [programs.jdk.home / "lib/modules", *programs.jdk.home.glob("lib/**/*.so"),
                 *programs.jdk.home.glob("lib/server/classes.jsa")]:
        path.read_bytes()
    with shared_pod() as pod, Jvm(
            programs, Path("/var/tmp"), "Rewriting", 16, 0, garbage,
            flags=[*FLAGS, f"-XX:+Use{collector}GC"],
            launcher=[*pod.application.container, "choom", "-n", str(adjustment), "--"]) as jvm:
        mishaps = Mishaps(jvm, pod, dumps, random.Random(seed), spares_mib=(64, 112),
                          owns_disk=True)
        for number in range(rounds):
            outcomes.append(mishaps.suffer_one())
            print(f"{time.monotonic():.0f} s:", outcomes[-1], flush=True)
            if mishaps.path.exists():
                shutil.move(mishaps.path, results / str(number), shutil.copyfile)
        jvm.assert_finishes()
    (results / "outcomes").write_text(json.dumps(outcomes))
    results.rename(EXCHANGE / "results")


suffer(**json.loads((EXCHANGE / "settings").read_text()))
