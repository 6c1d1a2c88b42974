"""Runs in the guest, as root, and leaves dumps in /exchange/results for test_soak_budget.py."""
import json
import random
import shutil
from pathlib import Path

from support.cgroup import MOUNT, child_cgroup
from support.jdk import Jdk
from support.jvm import Jvm
from support.mishaps import Mishaps
from support.programs import Programs

EXCHANGE = Path("/exchange")
FLAGS = "-Xms256m", "-Xmn128m", "-XX:+AlwaysPreTouch", "-XX:+StartAttachListener", "-XX:+UseG1GC"


def suffer(adjustment, rounds, seed):
    programs = Programs(Jdk(Path((EXCHANGE / "java").read_text()).parents[1]), EXCHANGE / "classes")
    dumps, results, outcomes = Path("/disk/dumps"), EXCHANGE / "unfinished", []
    dumps.mkdir()
    results.mkdir()
    (MOUNT / "cgroup.subtree_control").write_text("+memory +cpu")
    with child_cgroup("memory") as memory, Jvm(
            programs, Path("/var/tmp"), "Rewriting", 32, 0, "garbage", flags=FLAGS,
            launcher=[*memory.launcher, "choom", "-n", str(adjustment), "--"]) as jvm:
        (memory.directory / "memory.oom.group").write_text("1")
        mishaps = Mishaps(jvm, memory, dumps, random.Random(seed), spares_mib=(64, 192),
                          owns_disk=True)
        for number in range(rounds):
            outcomes.append(mishaps.suffer_one())
            print(number, outcomes[-1], flush=True)
            if mishaps.path.exists():
                shutil.move(mishaps.path, results / str(number), shutil.copyfile)
        jvm.assert_finishes()
    (results / "outcomes").write_text(json.dumps(outcomes))
    results.rename(EXCHANGE / "results")


suffer(**json.loads((EXCHANGE / "settings").read_text()))
