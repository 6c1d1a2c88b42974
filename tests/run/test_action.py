"""The step of action.yml, run as GitHub's runner would."""
import os
import re
import shlex
import subprocess

import pytest
import yaml

from support import hprof
from support.command import USAGE, Result
from support.exhaustion import exhaust
from support.jvm import clean_environment
from support.paths import BINARY, PROJECT

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
STEP, UPLOAD = ACTION["runs"]["steps"]


def expanded(text, inputs):
    values = {name: each.get("default", "") for name, each in ACTION["inputs"].items()} | inputs
    return re.sub(r"\$\{\{ inputs\.(\w+) \}\}", lambda match: str(values[match[1]]), text)


@pytest.fixture
def act(tmp_path):
    def run_step(inputs, **variables):
        variables |= {name: expanded(text, inputs) for name, text in STEP["env"].items()}
        variables |= {"GITHUB_ACTION_PATH": str(PROJECT), "RUNNER_TEMP": str(tmp_path / "temp"),
                      "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
        ended = subprocess.run(["bash", "-eo", "pipefail", "-c", STEP["run"]], cwd=tmp_path,
                               env=clean_environment() | variables, capture_output=True)
        return Result(ended.returncode, ended.stdout, ended.stderr.decode())
    return run_step


@pytest.mark.parametrize("inputs, is_redacted", [
    ({}, True),
    ({"redact": "False", "directory": "a $(b) 100%p", "options": "--on heap\n-z 1\n"}, False),
])
def test_the_dump_is_where_the_upload_looks_for_it(programs, act, tmp_path, inputs, is_redacted):
    inputs |= {"binary": BINARY,
               "run": f"echo first\n{shlex.join(exhaust(programs, 'heap', 'die'))}\necho last"}
    result = act(inputs)
    assert result.status == 1 and b"first" in result.stdout and b"last" not in result.stdout
    [path] = (tmp_path / expanded(UPLOAD["with"]["path"], inputs)).iterdir()
    assert ("the failing frame's local" not in hprof.read(path).held) == is_redacted
    assert "Exhaust" in (tmp_path / "summary.md").read_text()


def test_it_takes_the_binary_on_the_path(act, tmp_path):
    result = act({"run": "readlink /proc/$PPID/exe"}, PATH=f"{BINARY.parent}:{os.environ['PATH']}")
    assert (result.status, result.stdout.decode()) == (0, f"{BINARY}\n"), result.stderr


@pytest.mark.fetched
def test_or_else_it_builds_one(act, tmp_path):
    result = act({"run": "readlink /proc/$PPID/exe"}, PATH="/usr/bin:/usr/sbin", CFLAGS="-O0 -g0")
    assert result.status == 0 and result.stdout.startswith(bytes(tmp_path / "temp")), result.stderr


@pytest.mark.parametrize("inputs, cause", [
    ({"run": " \n"}, "'run' is empty"),
    ({"run": "true", "redact": "no"}, "neither true nor false"),
    ({"run": "true", "binary": "absent"}, "absent is no program"),
])
def test_a_wrong_input_is_named(act, inputs, cause):
    act(inputs).assert_error(USAGE, cause)
