"""Help, version, and command lines that make no sense."""
import os
import re

import pytest

from support.command import USAGE, run

pytestmark = pytest.mark.quick

PID = object()  # stands for a running JVM's
BAD_VALUES = {
    "--pid": ["", "abc", "0", "-1", "12x", "1.5", "99999999999999999999"],
    "--level": ["", "10", "-1", "six"],
    "--jobs": ["", "0", "257", "-1", "many"],
    "--method": ["", "spoon", "core"],
    "--timeout": ["", "soon", "-1", "5x", "99999999999999999999m"],
    "--output": [""],
    "--max-size": ["", "big", "-1", "5x", "99999999999999999999G"],
    "--json": [""],
    "--core": [""],
    "--sysroot": [""],
}


@pytest.mark.parametrize("option", ["-h", "--help"])
def test_help_goes_to_standard_output(option):
    result = run(option)
    assert (result.status, result.stderr) == (0, "")
    for usage in (b"heapdump -p PID", b"heapdump --core FILE", b"heapdump run", b"heapdump check"):
        assert usage in result.stdout


@pytest.mark.parametrize("option", ["-V", "--version"])
def test_the_version_names_the_compressor(option):
    result = run(option)
    assert (result.status, result.stderr) == (0, "")
    assert re.fullmatch(rb"heapdump \d+\.\d+\.\d+ \((libdeflate|zlib)\)\n", result.stdout)


@pytest.mark.parametrize("option, value", [
    (option, value) for option, values in BAD_VALUES.items() for value in values])
def test_a_bad_value_is_named(sample, tmp_path, option, value):
    target = [] if option == "--pid" else ["-p", sample.pid]
    result = run(*target, option, value, cwd=tmp_path)
    result.assert_error(USAGE, re.escape(value))
    assert (result.stdout, os.listdir(tmp_path)) == (b"", [])
    assert not sample.attach_socket.exists()


@pytest.mark.parametrize("arguments, cause", [
    ([], "no JVM"),
    (["-z", "6"], "no JVM"),
    (["-p"], "pid|-p"),
    (["--colour"], "--colour"),
    (["-Y"], "-Y"),
    (["stray"], "stray"),
    (["-p", PID, "--all", "--method", "fork"], "--all"),
    (["-p", PID, "--all", "--method", "freeze"], "--all"),
    (["-p", PID, "--all", "--redact"], "--all"),
    (["run", "--all", "--redact", "--", "true"], "--all"),
    (["-p", PID, "--sysroot", "."], "--sysroot"),
    (["--core", "core", "-p", PID], "--core"),
    (["--core", "core", "--all"], "--core"),
    (["--core", "core", "--method", "fork"], "--core"),
])
def test_a_malformed_command_line(sample, tmp_path, arguments, cause):
    result = run(*(sample.pid if each is PID else each for each in arguments), cwd=tmp_path)
    result.assert_error(USAGE, cause)
    assert (result.stdout, os.listdir(tmp_path)) == (b"", [])
