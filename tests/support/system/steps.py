"""Signals heapdump at a chosen system call, or fails or delays that call, with strace."""
import os
import re
import signal
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

from support.command import Running, without_leak_check
from support.waiting import wait_until

# The first of these comes after the guards have allowed a fork, and before that fork.
AFTER_THE_GUARDS = "connect", 1
# Only threads are started by this call, and the first is a worker: the snapshot has been taken.
BEFORE_MARKING = "clone3", 1
WRITES = "write,writev,pwrite64,pwritev"
# For `workers`. The main thread makes fewer writes than this before the dump's.
AMID_WRITING = "write", 8


def delaying(call, delay):
    """A launcher that slows this call in every thread, and no other. Use `without_leak_check`."""
    return ["strace", "-fqq", "--seccomp-bpf", "-o", os.devnull, f"--trace={call}",
            f"--inject={call}:{delay}"]


class Traced(Running):
    """Meets the fault at each step of `at`: a set of calls and a number, counted by thread.

    SIGKILL comes before the call, and SIGSTOP after it.
    """

    def __init__(self, *arguments, log=(), at=(), fault="signal=STOP", workers=False,
                 launcher=(), **options):
        self._log = tempfile.NamedTemporaryFile("r")
        self._stops = 0
        traced = ",".join([*log, *(calls for calls, _ in at)])
        # With -D, the process that we start is heapdump itself.
        strace = ["strace", "-Dqqf" if workers else "-Dqq", "-o", self._log.name,
                  f"--trace={traced}", "--signal=STOP",
                  *(f"--inject={calls}:{fault}:when={number}" for calls, number in at)]
        super().__init__(*arguments, launcher=[*launcher, *strace], env=without_leak_check(),
                         preexec_fn=os.setpgrp, **options)

    def __exit__(self, *exception):
        if self.poll() is None:
            self._signal_group(signal.SIGKILL)
        super().__exit__(*exception)
        self._log.close()

    def log(self):
        return Path(self._log.name).read_text()

    def steps(self):
        """Each call that was logged, with its number."""
        seen = Counter()
        for call in re.findall(r"^(\w+)\(", self.log(), re.MULTILINE):
            seen[call] += 1
            yield call, seen[call]

    def await_stop(self):
        def has_stopped():
            assert self.poll() is None, f"it did not stop: {self.finish().stderr}"
            stops = self.log().split("--- SIGSTOP ")[self._stops:]
            return any("stopped by SIGSTOP" in each for each in stops)

        self._stops += 1
        wait_until(has_stopped, "heapdump has stopped")

    def resume(self):
        self._signal_group(signal.SIGCONT)

    def _signal_group(self, number):
        """It may be a launcher's child."""
        with suppress(ProcessLookupError):
            os.killpg(self.pid, number)

    def finish_through_stops(self):
        with ThreadPoolExecutor() as pool:
            result = pool.submit(self.finish)
            while not wait([result], timeout=0.01).done:
                self.resume()
            return result.result()
