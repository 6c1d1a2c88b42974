"""Leaks are grouped by what holds them, and ranked by growth."""
import json
import re

from support.command import run
from support.jvm import Jvm
from support.leaks import AGENTS_WELCOME, parsed
from support.reports import only

SESSIONS = "org.apache.activemq.ActiveMQConnection.sessions"


def test_forgotten_sessions_come_before_activemqs_constant_backlog(debian, tmp_path):
    def sample(*arguments):
        result = run("leaks", "-p", jvm.pid, "--duration", "5s", "--interval", "16k", *arguments)
        assert result.status == 0, result.stderr
        return result

    with Jvm(debian, tmp_path, "BrokerClient", flags=[AGENTS_WELCOME]) as jvm:
        text = sample().stdout.decode()
        found = parsed(sample("--format", "json"))
    sessions = only(found["holders"], owner=SESSIONS)
    backlog = max(found["holders"], key=lambda holder: holder["estimated_bytes"])
    assert (sessions["trend"], backlog["trend"]) == ("growing", "turnover"), json.dumps(backlog)
    assert found["holders"].index(sessions) < found["holders"].index(backlog)
    assert len(sessions["leaks"]) > 3 and sessions["caller"]["method"] == "audit"
    grown = sessions["bytes_per_minute"] * found["duration_ms"] / 60_000
    assert sessions["estimated_bytes"] / 4 < grown < sessions["most_bytes"]
    assert re.search(rf"(?s){SESSIONS}: growing by about .* a minute \(.*Client.audit", text)
