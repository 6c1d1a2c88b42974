"""Stops a JVM with SIGSTOP."""
import os
import signal
from contextlib import contextmanager

from . import procfs
from .waiting import wait_until


@contextmanager
def stopped(jvm):
    os.kill(jvm.pid, signal.SIGSTOP)
    try:
        wait_until(lambda: {procfs.state(each) for each in procfs.threads(jvm.pid)} <= {"T", "X"},
                   "the JVM has stopped")
        yield
    finally:
        os.kill(jvm.pid, signal.SIGCONT)
