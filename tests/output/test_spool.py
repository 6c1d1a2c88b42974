"""Under freeze, a dump is written after the JVM has been let go, if there is room for that."""
import re
import resource
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.command import OUTPUT, dump, run, without_leak_check
from support.dumps import compare, hprof, secrets
from support.dumps.members import assert_chunked
from support.paths import BINARY
from support.soak import take_file
from support.system.steps import AMID_WRITING, WRITES, Traced, delaying

MIB = 1 << 20
GZIP_MAGIC = r'"\37\213'  # as strace prints it
PLAIN_MAGIC = hprof.MAGIC[:-1].decode()


def frozen(jvm, output, *arguments, **options):
    return Traced("-p", jvm.pid, "-o", output, "--method", "freeze", "-z", 1, *arguments,
                  log=["ptrace", WRITES], workers=True, **options)


def compressed_while_frozen(running):
    log = running.log()
    return log.index(GZIP_MAGIC) < log.rindex("PTRACE_DETACH")


@pytest.fixture
def path():
    """On a disk, as /tmp may not be."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        yield Path(directory, "out")


def test_the_jvm_is_let_go_first_and_the_dump_is_the_same(sample, path):
    dump(sample, "freeze")  # the first dump starts a thread in the JVM
    with frozen(sample, path) as running:
        summary = running.finish().summary()
        assert not compressed_while_frozen(running)
    assert summary["method"] == "freeze"
    assert_chunked(path.read_bytes())
    sizes = re.fullmatch(r"([\d.]+) (.)iB \(([\d.]+) MiB uncompressed\)", summary["size"])
    assert float(sizes[1]) == pytest.approx(path.stat().st_size / {"K": 1024, "M": MIB}[sizes[2]],
                                            abs=0.1)
    assert compare.differences(dump(sample, "freeze"), take_file(path)) == []


def test_so_is_a_plain_dump_written_afterwards(sample, path):
    with frozen(sample, path, "-z", 0) as running:
        running.finish().summary()
        assert running.log().rindex("PTRACE_DETACH") < running.log().index(PLAIN_MAGIC)
    take_file(path).assert_closed()


def test_and_the_temporary_dump_of_a_report(sample, path):
    with Traced("report", "-p", sample.pid, "--method", "freeze", log=["ptrace", WRITES],
                workers=True, launcher=["env", f"TMPDIR={path.parent}"]) as running:
        assert running.finish().status == 0
        assert not compressed_while_frozen(running)
    assert not list(path.parent.iterdir())


@pytest.mark.parametrize("temporary, has_disk", [("/var/tmp", True), ("/dev/shm", False)])
def test_and_a_stream_if_there_is_a_disk(sample, temporary, has_disk):
    with frozen(sample, "-", launcher=["env", f"TMPDIR={temporary}"]) as running:
        result = running.finish()
        assert compressed_while_frozen(running) != has_disk
    result.summary()
    hprof.parse(result.stdout).assert_closed()


def test_max_size_is_for_the_final_file(sample, path):
    arguments = "-p", sample.pid, "-o", path, "--method", "freeze", "--max-size", "4M"
    run(*arguments, "-z", 0).assert_error(OUTPUT, "max-size")
    run(*arguments, "-z", 1).summary()
    take_file(path).assert_closed()


def test_so_is_a_limit_on_the_size_of_files(sample, path):
    run("-p", sample.pid, "-o", path, "--method", "freeze", "-z", 1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4 * MIB, 4 * MIB))).summary()
    take_file(path).assert_closed()


def spooled_bytes(jvm, path, *options):
    """What the files without names hold in the end. The last fstatfs follows their creation."""
    arguments = "-p", jvm.pid, "-fo", path, "--method", "freeze", "-z", 1, *options
    with Traced(*arguments, log=["fstatfs"]) as running:
        running.finish().summary()
        *_, last = running.steps()
    with Traced(*arguments, at=[last]) as running, ExitStack() as opened:
        running.await_stop()
        files = [opened.enter_context(open(each, "rb"))
                 for each in Path(f"/proc/{running.pid}/fd").iterdir()
                 if each.readlink().parent == path.parent]
        running.resume()
        running.finish().summary()
        return b"".join(file.read() for file in files)


def test_redaction_comes_before_the_spool(start_jvm, path):
    jvm = start_jvm("Secrets", "serve", secrets.ARGUMENT, flags=secrets.FLAGS,
                    launcher=secrets.LAUNCHER)
    dump(jvm, "freeze")  # the first dump starts a thread in the JVM
    assert secrets.found_in(spooled_bytes(jvm, path)) >= secrets.PLACES
    secrets.assert_none_in(spooled_bytes(jvm, path, "--redact"))


@pytest.fixture
def small_ballast(start_jvm):
    """Its dump has 34 MiB, and about 12 when compressed."""
    jvm = start_jvm("Ballast", 32)
    yield jvm
    jvm.assert_finishes()


@pytest.mark.needs_root
@pytest.mark.parametrize("size", ["20m", "1g"])
def test_a_file_system_in_memory_gets_no_spool(small_ballast, tmp_path, size):
    # The mount is private to this command, which prints the one file that is left on it.
    script = (f'mount -t tmpfs -o size={size} tmpfs "$0" && TMPDIR=$0 "$@" && '
              '[ "$(ls -A "$0")" = out ] && cat "$0/out"')
    with frozen(small_ballast, tmp_path / "out",
                launcher=["unshare", "--mount", "sh", "-c", script, tmp_path]) as running:
        result = running.finish()
        assert compressed_while_frozen(running)
    result.summary()
    hprof.parse(result.stdout).assert_closed()


def test_a_disk_that_the_spool_fills_still_gets_the_dump(small_ballast, path, confine):
    # With one thread for all the work, only this one write fails.
    with Traced("no-threads", BINARY, "-p", small_ballast.pid, "-o", path, "--method", "freeze",
                "-z", 1, binary=confine, log=["ptrace"], at=[AMID_WRITING],
                fault="error=ENOSPC") as running:
        running.finish().summary()
        assert GZIP_MAGIC not in running.log().partition("(INJECTED)")[0]
        assert compressed_while_frozen(running)
    assert_chunked(path.read_bytes())
    take_file(path).assert_closed()


def test_a_slow_disk_gets_the_compressed_dump_at_once(start_jvm, tmp_path):
    jvm, path = start_jvm("Ballast", 48), tmp_path / "out"
    slow_disk = delaying("write", "delay_exit=100ms:when=1+")
    result = run("-v", "-p", jvm.pid, "-o", path, "-z", 1, "-j", 2, "--method", "freeze",
                 launcher=slow_disk, env=without_leak_check())
    assert result.status == 0, result.stderr
    assert "slower than compressing at once" in result.stderr, result.stderr
    hprof.read(path).assert_closed()
