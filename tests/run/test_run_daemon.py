"""Build daemons leave their parent, outlive `heapdump run`, and pass its options on."""
import hashlib
import os
import re
import shlex
import shutil
import stat
import subprocess
from pathlib import Path

import pytest

from support import hprof
from support.exhaustion import assert_shows_the_failure, exhaust
from support.paths import BINARY
from support.supervised import only_failure, supervise
from support.waiting import wait_until


def daemonised(script, awaited):
    """A command that detaches the script, and ends once its log has the awaited word."""
    return ["sh", "-c", f"touch log; setsid -f sh -c {shlex.quote(script)} </dev/null >log 2>&1; "
            f"for _ in $(seq 1200); do grep -q {awaited} log && break; sleep 0.05; done"]


def agent_path(**options):
    result = supervise(command=["printenv", "JAVA_TOOL_OPTIONS"], **options)
    return Path(re.search(r"-XX:OnOutOfMemoryError=(/\S+)", result.stdout.decode())[1])


def test_a_daemonised_jvm_is_dumped(programs, tmp_path):
    result = supervise(command=daemonised(shlex.join(exhaust(programs)), "survived"), cwd=tmp_path)
    assert_shows_the_failure(hprof.read(tmp_path / only_failure(result).lines["file"]))


@pytest.mark.parametrize("kind", ["programs", "unreadable"])
def test_a_daemon_and_its_later_jvms_do_without_us(request, programs, tmp_path, kind):
    programs = request.getfixturevalue(kind)
    daemon = exhaust(programs, "heap,direct,threads", "swallow", "go")
    script = f"{shlex.join(daemon)} && {shlex.join(exhaust(programs))}; echo ended $?"
    log, binary = tmp_path / "log", Path(shutil.copy(BINARY, tmp_path))
    try:
        result = supervise(command=daemonised(script, "^pid"), cwd=tmp_path, binary=binary)
        assert (result.status, result.stderr) == (0, "")
        binary.unlink()
    finally:
        (tmp_path / "go").touch()
    wait_until(lambda: "ended" in log.read_text(), "the daemon has ended")
    assert log.read_text().count("survived") == 2 and log.read_text().endswith("ended 0\n")
    assert sorted(os.listdir(tmp_path)) == ["go", "log"]


def test_the_agent_stays_where_only_its_owner_can_write(tmp_path):
    agent = agent_path(cwd=tmp_path, umask=0)
    assert re.fullmatch(rf"/var/tmp/heapdump-{os.geteuid()}/libagent-\w+\.so", str(agent))
    assert agent_path(cwd=tmp_path) == agent
    for status in (agent.lstat(), agent.parent.lstat()):
        assert status.st_uid == os.geteuid()
        assert not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def test_the_agent_needs_no_library(tmp_path):
    dynamic = subprocess.check_output(["readelf", "--dynamic", agent_path(cwd=tmp_path)], text=True)
    assert "SYMTAB" in dynamic and "NEEDED" not in dynamic


@pytest.mark.needs_root
@pytest.mark.parametrize("obstacle", [
    "install -d -o 65534 /var/tmp/heapdump-0",
    "mkdir /var/tmp/elsewhere && ln -s elsewhere /var/tmp/heapdump-0",
    "mount -o remount,ro /var/tmp",
    "mount -o remount,noexec /var/tmp",
], ids=["another-users", "symlink", "read-only", "noexec"])
def test_an_unfit_directory_is_passed_over(tmp_path, obstacle):
    assert agent_path(cwd=tmp_path, launcher=private_var_tmp(obstacle)).parent == Path(
        "/tmp/heapdump-0")


@pytest.mark.needs_root
def test_a_damaged_agent_is_replaced(tmp_path):
    agent = agent_path(cwd=tmp_path)
    damage = f"mkdir -m 700 {agent.parent} && head -c {agent.stat().st_size} /dev/zero >{agent}"
    result = supervise(command=["sha256sum", agent], launcher=private_var_tmp(damage), cwd=tmp_path)
    assert result.stdout.split()[0].decode() == hashlib.sha256(agent.read_bytes()).hexdigest()


def private_var_tmp(preparation):
    """It runs heapdump by a descriptor, since the checkout may lie in there."""
    return ["unshare", "--mount", "sh", "-c", f'exec 9<"$0" && mount -t tmpfs tmpfs /var/tmp && '
            f'{preparation} && exec /proc/self/fd/9 "$@"']
