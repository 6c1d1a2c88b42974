"""The progress line appears on a terminal, and nowhere else."""
import os
import pty
import select
import time
import tty

import pytest

from support.command import stream
from support.waiting import wait_until

LONG_ENOUGH_FOR_PROGRESS_SECONDS = 0.7


class Terminal:
    def __init__(self):
        self.screen, self.device = pty.openpty()
        tty.setraw(self.device)  # or every newline would bring a carriage return
        self.shown = b""

    def text(self):
        while select.select([self.screen], [], [], 0.05)[0]:
            self.shown += os.read(self.screen, 4096)
        return self.shown.decode()


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    terminal = Terminal()
    yield terminal
    os.close(terminal.screen)
    os.close(terminal.device)


def finish_slowly(running):
    running.read_output(1)
    time.sleep(LONG_ENOUGH_FOR_PROGRESS_SECONDS)
    return running.finish()


def test_a_terminal_shows_one_line_that_the_summary_replaces(sample, terminal):
    with stream(sample, stderr=terminal.device) as running:
        wait_until(lambda: "%" in terminal.text(), "progress is shown")
        assert running.finish().status == 0
    progress, found, summary = terminal.text().partition("heapdump: wrote ")
    assert found and "\n" not in progress and "\r" not in summary
    assert "%" not in progress.rpartition("\r")[2]


def test_quiet_shows_nothing_on_a_terminal(sample, terminal):
    with stream(sample, "--quiet", stderr=terminal.device) as running:
        assert finish_slowly(running).status == 0
    assert terminal.text() == ""


def test_a_log_gets_the_summary_only(sample):
    with stream(sample) as running:
        result = finish_slowly(running)
    result.summary()
    assert "\r" not in result.stderr and "\x1b" not in result.stderr
