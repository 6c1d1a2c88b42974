"""The saved index changes nothing but the time that an answer takes."""
import fcntl
import gzip
import json
import os
import random
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest

from support.command import FAILED, USAGE, Running, run
from support.java.jdk_copy import public_directory
from support.java.jvm import Jvm
from support.paths import BINARY
from support.waiting import wait_until

PARTS = "graph", "tree", "ways", "ids", "referrers"
QUESTIONS = ("Store", "Store.products[2999]", "Store.favourite", 'Store.sessions["ann"]',
             "Store.printed", "Store.filler[777]", "Product", "thread request*")
SQL = ('SELECT tenant, count(*), sum(_retained), max(_chain) FROM Product GROUP BY 1; '
       'SELECT * FROM "Order" LIMIT 3; SELECT * FROM locals; SELECT * FROM roots; '
       "SELECT * FROM classes; SELECT * FROM frames")
ANNOUNCEMENT = r"heapdump: an index of \S+ MiB in \S+/heapdump/indexes will speed up the next "


class Cache:
    def __init__(self, home):
        self.directory = home / "heapdump/indexes"
        self.env = os.environ | {"XDG_CACHE_HOME": str(home), "HEAPDUMP_INDEX_LIMIT": ""}

    def run(self, *arguments, env=(), **options):
        return run(*arguments, env=self.env | dict(env), **options)

    def answer(self, dump, *arguments, **options):
        """Gives what is printed, and the parts that were used."""
        result = self.run("inspect", dump, *QUESTIONS, "-v", *arguments, **options)
        assert result.status == 0, result.stderr
        return result.stdout.split(b"\n", 1)[1], used_parts(result)

    def files(self, pattern="*"):
        return sorted(self.directory.glob(pattern))

    def size(self):
        return sum(each.stat().st_size for each in self.files())


def used_parts(result):
    return set(re.findall(r"the saved (\w+) is used", result.stderr))


@pytest.fixture(scope="module")
def large(programs, tmp_path_factory):
    with Jvm(programs, tmp_path_factory.mktemp("jvm"), "Store", "1000000") as jvm:
        yield jvm


@pytest.fixture(scope="module")
def dump(large, tmp_path_factory):
    path = tmp_path_factory.mktemp("dumps") / "large.hprof.gz"
    run("-p", large.pid, "-o", path).summary()
    return path


@pytest.fixture
def cache(tmp_path):
    return Cache(tmp_path / "cache")


@pytest.fixture(scope="module")
def right(dump, tmp_path_factory):
    return Cache(tmp_path_factory.mktemp("cache")).answer(dump, "--no-index")[0]


def test_the_second_question_uses_it_and_nothing_is_said_again(cache, dump, right):
    first = cache.run("inspect", dump, "Store")
    assert first.status == 0 and re.fullmatch(ANNOUNCEMENT + ".*\n", first.stderr)
    second = cache.run("inspect", dump, "Store")
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert cache.answer(dump) == (right, set(PARTS))


def test_each_command_answers_as_without_it(cache, dump):
    commands = {("query", dump, SQL): {"graph", "tree", "ways"},
                ("report", dump, "--format", "json"): {"graph", "tree"},
                ("report", dump, "--format", "html"): {"graph", "tree"},
                ("report", dump, "--waste"): set(),
                ("diff", dump, dump, "--format", "json"): {"graph"}}
    cache.answer(dump)
    for command, parts in commands.items():
        without, using = cache.run(*command, "--no-index", "-v"), cache.run(*command, "-v")
        assert (using.status, using.stdout) == (0, without.stdout)
        assert used_parts(using) >= parts and not used_parts(without)


def test_a_query_keeps_what_it_has_built(cache, dump):
    for sql, parts in (("SELECT 1", set()), ("SELECT max(_retained) FROM Book", {"graph"}),
                       ("SELECT max(_retained) FROM Book", {"graph", "tree"})):
        result = cache.run("query", dump, sql, "-v")
        assert used_parts(result) == parts
        assert bool(re.search(ANNOUNCEMENT, result.stderr)) == (not parts)


def test_the_server_keeps_it_and_uses_it(cache, dump, tmp_path):
    call = {"name": "inspect", "arguments": {"dump": dump.name, "what": "Store.favourite"}}
    messages = tmp_path / "messages"
    messages.write_text(json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call",
                                    "params": call}))
    results = []
    for _ in range(2):
        with messages.open() as stdin:
            results.append(cache.run("mcp", dump.parent, "-v", stdin=stdin))
    assert [used_parts(each) for each in results] == [set(), set(PARTS)]
    assert results[0].stdout == results[1].stdout and b"Store$Customer" in results[0].stdout


@pytest.mark.parametrize("form", ["plain", "one member", "truncated", "the JDK's"])
def test_other_files_and_no_value_in_it(cache, large, dump, tmp_path, form):
    path, plain = tmp_path / "heap", gzip.decompress(dump.read_bytes())
    if form == "the JDK's":
        large.jcmd("GC.heap_dump", path)
    else:
        path.write_bytes(gzip.compress(plain, 1) if form == "one member"
                         else plain[:-1000] if form == "truncated" else plain)
    first, second = (cache.run("inspect", path, *QUESTIONS, "-v") for _ in range(2))
    assert (second.status, second.stdout) == (first.status, first.stdout)
    assert b"product-2999" in first.stdout and used_parts(second) == set(PARTS)
    kept = b"".join(each.read_bytes() for each in cache.files())
    assert b"Store$Customer" in kept
    assert not [value for value in (b"product-", b"SELECT * FROM", b"for ann") if value in kept]
    assert [stat.S_IMODE(each.stat().st_mode) for each in (cache.directory, *cache.files())] == [
        0o700, *[0o600] * 2 * len(PARTS)]


def test_where_none_is_kept(cache, large, dump, heap, tmp_path):
    pod = {"HOME": str(tmp_path), "XDG_CACHE_HOME": "", "KUBERNETES_SERVICE_HOST": "cluster"}
    with subprocess.Popen(["cat", dump], stdout=subprocess.PIPE) as cat:
        results = [cache.run("inspect", "-", "Store", stdin=cat.stdout)]
    results += [cache.run("inspect", "-p", large.pid, "Store", "-q"),
                cache.run("inspect", heap, "Store"),
                cache.run("report", dump),
                cache.run("inspect", dump, "Store", "--no-index"),
                cache.run("inspect", dump, "Store", env={"HEAPDUMP_INDEX_LIMIT": "0"}),
                cache.run("inspect", dump, "Store", env=pod)]
    assert [(each.status, each.stderr) for each in results] == [(0, "")] * len(results)
    assert not list(tmp_path.iterdir())
    cache.run("index", env=pod).assert_error(FAILED, "no index is kept: this is a pod")
    cache.run("report", dump, env={"HEAPDUMP_INDEX_LIMIT": "lots"}).assert_error(
        USAGE, "HEAPDUMP_INDEX_LIMIT")


def test_a_directory_that_others_can_reach_is_not_used(cache, dump, right):
    cache.answer(dump)
    cache.directory.chmod(0o777)
    assert cache.answer(dump) == (right, set())
    cache.run("index").assert_error(FAILED, "is not private")


def test_an_ordinary_user_below_a_directory_that_cannot_be_listed(dump, as_nobody):
    with public_directory() as directory:
        copy, home = shutil.copy(dump, directory), directory / "home"
        os.chmod(copy, 0o644)
        home.mkdir()
        directory.chmod(0o711)
        cache = Cache(home / ".cache")
        at_home = {"env": {"HOME": str(home), "XDG_CACHE_HOME": "", "KUBERNETES_SERVICE_HOST": ""}}
        os.chown(home, as_nobody["user"], as_nobody["group"])
        cache.answer(copy, **at_home)  # as under sudo
        assert not list(home.iterdir())
        cache.answer(copy, **at_home, **as_nobody)
        assert cache.answer(copy, **at_home, **as_nobody)[1] == set(PARTS)


def test_it_is_stale_after_a_change_that_keeps_size_and_times(cache, dump, tmp_path):
    path = tmp_path / "heap"
    plain = gzip.decompress(dump.read_bytes())
    path.write_bytes(plain)
    times = path.stat()
    cache.answer(path)
    with path.open("r+b") as file:
        file.write(plain.replace(b"favourite", b"favourito"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    result = cache.run("inspect", path, "Store.favourito", "-v")
    assert (result.status, used_parts(result)) == (0, set())
    assert len(cache.files()) == 2 * len(PARTS)


def test_another_build_does_not_use_it(cache, dump, right, tmp_path):
    cache.answer(dump)
    assert cache.answer(dump, binary=shutil.copy(BINARY, tmp_path)) == (right, set())


def damage(path, how, chance):
    times = path.stat()
    if how == "remove":
        path.unlink()
    elif how == "cut":
        os.truncate(path, chance.randrange(times.st_size))
    else:
        with path.open("r+b") as file:
            file.seek(chance.randrange(times.st_size - 8))
            file.write(chance.randbytes(8))
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))


@pytest.mark.parametrize("how", ["remove", "cut", "overwrite"])
def test_a_damaged_part_is_built_again(cache, dump, right, how):
    chance = random.Random(how)
    cache.answer(dump)
    for ending in "", ".seal":
        part = chance.choice(PARTS[1:])
        damage(*cache.files(f"*.{part}{ending}"), how, chance)
        assert cache.answer(dump) == (right, set(PARTS) - {part})
        damage(*cache.files(f"*.graph{ending}"), how, chance)
        assert cache.answer(dump) == (right, set())
    assert cache.answer(dump) == (right, set(PARTS))


def ask(session, question):
    session.stdin.write(question + b"\n")
    return session.stdout.readline()


@pytest.mark.parametrize("how", ["cut", "overwrite", "clear"])
def test_what_happens_to_it_between_two_questions(cache, dump, right, how):
    cache.answer(dump)
    with Running("inspect", dump, "--format", "json", stdin=subprocess.PIPE,
                 env=cache.env) as session:
        first = ask(session, b"int[]")
        tree, = cache.files("*.tree")
        if how == "clear":
            assert cache.run("index", "--clear").stdout.startswith(b"Removed 1 index of ")
            assert not cache.files() and ask(session, b"int[]") == first
            return
        with tree.open("r+b") as file:
            if how == "cut":
                file.truncate(4096)
            else:
                file.write(b"\xff" * tree.stat().st_size)
        assert ask(session, b"int[]") == b""
        session.finish().assert_error(FAILED, "the saved index is damaged, and has been removed")
    assert cache.answer(dump) == (right, set(PARTS) - {"tree"})


def test_several_at_once_and_some_killed_while_they_write(cache, dump, right):
    for part in "graph", "ways":
        with Running("inspect", dump, "Store", env=cache.env) as killed:
            wait_until(lambda: cache.files(f"*.{part}"), "the part appears")
            killed.send_signal(signal.SIGKILL)
    sessions = [Running("inspect", dump, *QUESTIONS, env=cache.env) for _ in range(3)]
    assert [each.finish().stdout.split(b"\n", 1)[1] for each in sessions] == [right] * 3
    assert [cache.answer(dump)[0], cache.answer(dump)] == [right, (right, set(PARTS))]


def test_a_stopped_writer_keeps_no_answer_back(cache, dump):
    cache.directory.mkdir(0o700, parents=True)
    lock = os.open(cache.directory, os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    with Running("query", dump, "SELECT 42", env=cache.env) as waiting:
        while b"42" not in waiting.stdout.readline():
            assert waiting.poll() is None
        os.close(lock)
        assert re.match(ANNOUNCEMENT, waiting.finish().stderr)


def test_those_that_were_not_used_for_longest_go(cache, dump, tmp_path):
    first, second, third = (Path(shutil.copy(dump, tmp_path / name)) for name in "abc")
    cache.answer(first)
    limit = int(2.5 * cache.size())
    within = {"env": {"HEAPDUMP_INDEX_LIMIT": str(limit)}}
    used = [bool(cache.answer(each, **within)[1])
            for each in (second, first, third, first, third, second)]
    assert used == [False, True, False, True, True, False] and cache.size() <= limit
    assert cache.run("index").stdout.decode().startswith("Found 2 indexes of ")
    before = cache.files()
    cache.answer(first, env={"HEAPDUMP_INDEX_LIMIT": "1M"})
    assert cache.files() == before


@pytest.mark.parametrize("kind", ["tmpfs", "small"])
def test_memory_and_a_disk_with_little_room_are_left_alone(cache, dump, right, tmp_path, kind):
    if os.geteuid():
        pytest.skip("needs root, to mount")
    home, image = tmp_path / "cache", tmp_path / "disk"
    home.mkdir()
    if kind == "small":
        image.touch()
        os.truncate(image, 900 << 20)
        subprocess.run(["mkfs.ext4", "-q", "-O", "^has_journal", image], check=True)
    source = f"-o loop {image}" if kind == "small" else "-t tmpfs none"
    launcher = ["unshare", "--mount", "sh", "-c",
                f'mount {source} {home} && "$@" && test -z "$(find {home} -type f)"', "-"]
    assert cache.answer(dump, launcher=launcher) == (right, set())
