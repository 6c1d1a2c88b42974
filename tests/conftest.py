"""The fixtures that several test files use, and the rule that CI skips nothing."""
import gc
import math
import os
import random
import signal
import subprocess
import tempfile
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support")

from support import selection  # noqa: E402
from support.command import run  # noqa: E402
from support.java.debian import build_with_libraries  # noqa: E402
from support.java.jdk import find_jdk, main_version, missing_versions  # noqa: E402
from support.java.jdk_copy import libjvm_of, on_copied_jdk, public_directory  # noqa: E402
from support.java.jvm import NOBODY, Jvm  # noqa: E402
from support.java.programs import build_programs, compile_c  # noqa: E402
from support.java.visualvm import build_readers  # noqa: E402
from support.paths import BINARY  # noqa: E402


def pytest_addoption(parser):
    parser.addoption("--one-jdk", action="store_true",
                     help="leave out the other JDKs and the qemu guests")
    parser.addoption("--repeats", action="store_true",
                     help="run each setup of a test on every JDK, and not on one")
    parser.addoption("--first-cases", action="store_true",
                     help="run one case of each test that needs a JVM")
    parser.addoption("--rounds", type=int, default=10,
                     help="dumps per stress test")
    parser.addoption("--soak", type=int, metavar="ROUNDS",
                     help="scale the tests marked `soak`, and count what they do")
    parser.addoption("--seed", type=int, default=1, help="for the moments at which signals come")


def pytest_configure(config):
    gc.set_threshold(500_000)  # parsed dumps are many objects, and no garbage
    os.environ["HEAPDUMP_INDEX_LIMIT"] = "0"  # so the user's cache stays as it is
    # Background jobs and nohup pass these on as ignored. A handler is not passed on.
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    if os.geteuid() == 0:
        # Busy JVMs spin while a test reads its dump, so that goes first. No child inherits this.
        with suppress(PermissionError):
            os.sched_setscheduler(0, os.SCHED_OTHER | os.SCHED_RESET_ON_FORK, os.sched_param(0))
            os.setpriority(os.PRIO_PROCESS, 0, -10)
    config.addinivalue_line(
        "markers", "soak(share, usually): scripts/soak runs it. Its cases then divide that share "
        "of ROUNDS among them, and otherwise have `usually` rounds each")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """Tests that share a JVM's dumps run in a row, so that those are taken once."""
    collected = set(items)
    if not config.getoption("--soak"):
        items[:] = [item for item in items if not item.get_closest_marker("soak_only")]
    if config.getoption("--one-jdk"):
        items[:] = selection.on_one_jdk(items)
    elif not config.getoption("--repeats") and not config.getoption("--soak"):
        items[:] = selection.without_repeats(items)
    if config.getoption("--first-cases"):
        items[:] = selection.first_cases(items)
    config.hook.pytest_deselected(items=list(collected - set(items)))
    items.sort(key=lambda item: (
        not item.get_closest_marker("guest"),  # they are the longest, and a worker has all of one
        item.path, isinstance(selection.jdk_of(item), str), selection.jdk_of(item),
        selection.shared_setup_of(item)))


def print_tallies(terminal):
    total = Counter()
    for outcome in "passed", "failed":
        for report in terminal.getreports(outcome):
            total.update(dict(report.user_properties).get("tally", {}))
    terminal.section("soak")
    for kind, count in sorted(total.items()):
        terminal.write_line(f"{count:7,}  {kind}")
    for prefix in "dump", "SIGKILL", "at the limit":
        count = sum(count for kind, count in total.items() if kind.startswith(prefix))
        terminal.write_line(f"{count:7,}  in all: {prefix}")


def pytest_terminal_summary(terminalreporter, config):
    if config.getoption("--soak"):
        print_tallies(terminalreporter)
    if config.getoption("--one-jdk"):
        terminalreporter.write_line(f"This was JDK {main_version()}. `scripts/test --full` adds "
                                    "the other JDKs, and Yama, cgroup v2 and aarch64 in qemu.")
    elif not config.getoption("--repeats") and not config.getoption("--soak"):
        terminalreporter.write_line("Each setup ran on some of the JDKs. --repeats runs all pairs.")
    if not config.getoption("--one-jdk") and (missing := ", ".join(map(str, missing_versions()))):
        terminalreporter.write_line(f"Skipped JDK {missing}: run scripts/fetch-jdks, or list the "
                                    "homes of your own in TEST_JDKS.", yellow=True)


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_root") and os.geteuid() != 0:
        pytest.skip("needs root")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if call.when == "call" and "tally" in getattr(item, "funcargs", {}):
        report.user_properties.append(("tally", dict(item.funcargs["tally"])))
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"CI may skip nothing: {report.longrepr}"


@pytest.fixture
def rounds(request, programs):
    """The other JDKs get fewer than the main one, to save time."""
    mark = request.node.get_closest_marker("soak")
    scale, soak = mark.kwargs if mark else {}, request.config.getoption("--soak")
    if soak and "share" in scale:
        cases = sum(item.function is request.function for item in request.session.items)
        return max(scale.get("usually", 2), math.ceil(soak * scale["share"] / cases))
    if "usually" in scale:
        return scale["usually"]
    wanted = request.config.getoption("--rounds")
    return wanted if programs.jdk.version == main_version() else max(2, wanted * 2 // 5)


@pytest.fixture
def chance(request):
    return random.Random(f"{request.config.getoption('--seed')} {request.node.name}")


@pytest.fixture
def some(request, chance, rounds):
    """Chooses `rounds` items of a list, or in a soak all."""
    soak = request.config.getoption("--soak")
    return lambda items: items if soak else chance.sample(items, rounds)


@pytest.fixture
def tally():
    """What a test has done, by kind, for the soak's summary."""
    return Counter()


@pytest.fixture(scope="session")
def programs_of():
    """Builds the programs with the JDK of a version, or with an early build, once."""
    @cache
    def build(version):
        if not (jdk := find_jdk(version)):
            pytest.skip(f"JDK {version} is not installed")
        destination = Path(directory, os.path.basename(str(version)))
        destination.mkdir()
        return build_programs(jdk, destination)

    # Not under pytest's own directory, which other users cannot enter.
    with tempfile.TemporaryDirectory(prefix="heapdump-tests-") as directory:
        os.chmod(directory, 0o755)
        yield build


@pytest.fixture(scope="session")
def programs(request, programs_of):
    """The main JDK's, unless a mark from support/matrix.py names others."""
    return programs_of(getattr(request, "param", main_version()))


@pytest.fixture(scope="module")
def unreadable(programs):
    """The same programs under ZGC, in a JVM without the symbols that we need for that."""
    with public_directory() as directory:
        copied = on_copied_jdk(programs, directory / "jdk")
        subprocess.run(["strip", "--strip-all", libjvm_of(copied)], check=True)
        yield replace(copied, flags=tuple(programs.jdk.collector("ZGC")))


@pytest.fixture(scope="session")
def confine(tmp_path_factory):
    return compile_c("confine.c", tmp_path_factory.mktemp("native") / "confine")


@pytest.fixture(scope="session")
def visualvm(programs, tmp_path_factory):
    return build_readers(programs, tmp_path_factory.mktemp("visualvm"))


@pytest.fixture(scope="session")
def debian(programs, tmp_path_factory):
    return build_with_libraries(programs, tmp_path_factory.mktemp("debian"))


@pytest.fixture
def as_nobody():
    """Options that run heapdump by descriptor, as that user may not reach the build directory."""
    with open(BINARY, "rb") as binary:
        yield NOBODY | {"binary": f"/proc/self/fd/{binary.fileno()}", "pass_fds": [binary.fileno()]}


@pytest.fixture
def start_jvm(programs, tmp_path_factory):
    """Starts JVMs that last until the test ends. They keep out of its tmp_path."""
    with ExitStack() as started:
        yield lambda *arguments, programs=programs, **options: started.enter_context(
            Jvm(programs, tmp_path_factory.mktemp("jvm"), *arguments, **options))


def shared_jvm(programs, tmp_path_factory, *arguments, **options):
    with Jvm(programs, tmp_path_factory.mktemp("jvm"), *arguments, **options) as jvm:
        yield jvm
        jvm.assert_unharmed()


@pytest.fixture(scope="module")
def sample(programs, tmp_path_factory):
    """An idle JVM whose dump is a few MiB."""
    yield from shared_jvm(programs, tmp_path_factory, "Sample",
                          flags=programs.jdk.no_own_safepoints)


@pytest.fixture(scope="module")
def ballast(programs, tmp_path_factory):
    """An idle JVM whose dump fills every queue, and takes seconds at -z 9."""
    yield from shared_jvm(programs, tmp_path_factory, "Ballast", 128)


@pytest.fixture(scope="module")
def values(programs, tmp_path_factory):
    """An idle JVM with values, collections and waste."""
    yield from shared_jvm(programs, tmp_path_factory, "Values")


@pytest.fixture(scope="module")
def values_dump(values, tmp_path_factory):
    path = tmp_path_factory.mktemp("dump") / "values.hprof.gz"
    run("-p", values.pid, "-o", path).summary()
    return path
