"""Dumps of a JVM at its memory limit, with a mishap at a random moment. It runs in guests too."""
import os
import re
import resource
import shutil
import signal
import time
from contextlib import contextmanager, suppress

from support.command import OUTPUT, TIMED_OUT, Running
from support.system import procfs
from support.system.cgroup import child_cgroup
from support.system.pod import MIB
from support.waiting import wait_until

KILLED = -signal.SIGKILL
FORKED = "are spare for copies, and"
# How a run may end, besides with a whole dump. Its own timer kills a heapdump that holds the JVM
# and does not get to run.
MISHAPS = {"none": (), "SIGKILL": (KILLED,), "SIGSTOP": (KILLED,), "full collection": (),
           "CPU quota": (KILLED, TIMED_OUT), "full disk": (OUTPUT,),
           "SIGSTOP at the limit": (KILLED,), "SIGKILL at the limit": (KILLED,)}
# The last two make sure that the JVM outruns heapdump, however slow the machine is.
WEIGHTS = [1, 1, 1, 1, 1, 1, 3, 3]


class Mishaps:
    def __init__(self, jvm, pod, directory, chance, spares_mib, owns_disk=False):
        self.jvm, self.pod, self.chance = jvm, pod, chance
        self.path, self.spares_mib, self.owns_disk = directory / "out", spares_mib, owns_disk
        self.seconds = None
        self.full_size = self._anonymous_size()

    def _anonymous_size(self):
        return int(procfs.status(self.jvm.pid)["RssAnon"].split()[0]) * 1024

    def _freed_size(self):
        """A split of huge pages may free those of zeros. The JVM will need them again."""
        return max(0, self.full_size - self._anonymous_size())

    def _ask(self, request):
        self.jvm.send(request)
        self.jvm.expect("ok")

    @contextmanager
    def _full_disk(self, running):
        if not self.owns_disk:
            with suppress(ProcessLookupError):
                resource.prlimit(running.pid, resource.RLIMIT_FSIZE, (1, 1))
            yield
            return
        with open(self.path.with_name("filler"), "wb") as filler:
            os.unlink(filler.name)
            with suppress(OSError):
                os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(self.path.parent).total)
            yield

    def _let_jvm_work(self):
        """It must get on with no help from heapdump."""
        time.sleep(self.chance.random() * min(self.seconds, 1))
        self.jvm.assert_running()

    def _bring_to_limit(self, running, limited, is_killed):
        """As when a neighbour takes what was spare. What the JVM needs by itself still fits."""
        running.send_signal(signal.SIGSTOP)
        if procfs.has_live_fork(self.jvm.pid):
            with limited.watching_for_oom() as has_met_limit:
                with suppress(OSError):  # version 1 refuses a limit that is passed already
                    limited.leave_spare(self._freed_size() + 4 * MIB)
                wait_until(lambda: (is_killed and has_met_limit())
                           or not procfs.has_live_fork(self.jvm.pid), "the fork is at its end")
        if is_killed:
            running.kill()
        self.jvm.assert_running()
        limited.leave_spare(self._freed_size() + self.spares_mib[1] * MIB)
        running.send_signal(signal.SIGCONT)

    def _inflict(self, mishap, running, cpu, limited):
        if mishap.endswith("at the limit"):
            self._bring_to_limit(running, limited, mishap.startswith("SIGKILL"))
        elif mishap == "SIGKILL":
            running.kill()
        elif mishap == "SIGSTOP":
            running.send_signal(signal.SIGSTOP)
            self._let_jvm_work()
            running.send_signal(signal.SIGCONT)
        elif mishap == "CPU quota":
            cpu.limit_cpus(self.chance.uniform(0.01, 0.3))
            self._let_jvm_work()
            cpu.limit_cpus(os.cpu_count())
        elif mishap == "full collection":
            self._ask("collect")
        elif mishap == "full disk":
            with self._full_disk(running):
                return running.finish()
        if mishap != "none":
            self._ask("rest")
        return running.finish()

    def suffer_one(self):
        """Tells what came of it. `path` then has the dump, if there is one."""
        chance = self.chance
        mishap = chance.choices([*MISHAPS], WEIGHTS)[0] if self.seconds else "none"
        pod, is_hidden = self.pod, chance.choice([False, True])
        pod.leave_spare(self._freed_size() + chance.randrange(*self.spares_mib) * MIB, is_hidden)
        places = {"host": [], "inside": pod.application.container, "sidecar": pod.sidecar.container}
        # Version 2 has one cgroup for both.
        place = "host" if mishap == "CPU quota" and pod.whole.unified else chance.choice([*places])
        limited = pod.whole if is_hidden else pod.application
        with child_cgroup("cpu") as cpu, limited.watching_for_oom() as met_limit:
            launcher = [*(cpu.launcher if mishap == "CPU quota" else []), *places[place]]
            started = time.monotonic()
            with Running("-v", "-p", self.jvm.pid, "-o", self.path, "-z", chance.choice([0, 1]),
                         launcher=launcher) as running:
                # Mostly while the fork lives, and else at any moment.
                is_aimed = mishap.endswith("at the limit") or chance.random() < 0.5
                said = _read_until_forked(running) if is_aimed else ""
                self._ask("work")
                time.sleep((self.seconds or 0) * chance.random() ** 2 / (8 if is_aimed else 1))
                result = self._inflict(mishap, running, cpu, limited)
            result.stderr = said + result.stderr
            self._ask("rest")
            if mishap == "none":
                self.seconds = time.monotonic() - started
            story = mishap, place, is_hidden, result.stderr
            assert pod.oom_kills() == 0, story
            self.jvm.assert_unharmed()
            has_reached_fuses = met_limit()
        # A read that waits at the limit costs heapdump its life.
        assert result.status in (0, *MISHAPS[mishap], *[KILLED] * has_reached_fuses), story
        # A kill may come just after the file has appeared.
        assert result.status == KILLED or self.path.exists() == (result.status == 0), result.stderr
        assert set(os.listdir(self.path.parent)) <= {self.path.name}
        return f"{mishap}: {_outcome(result)}{', reached the fuses' * has_reached_fuses}"


def _read_until_forked(running):
    said = ""
    while FORKED not in said and (line := running.stderr.readline()):
        said += line.decode()
    return said


def _outcome(result):
    if result.status:
        return "no dump"
    method = re.search(r"^  method +(\w+)", result.stderr, re.MULTILINE)[1]
    has_forked = FORKED in result.stderr
    has_failed = has_forked and method not in ("fork", "protect")
    return f"whole, by {'a fork and then ' * has_failed}{method}"
