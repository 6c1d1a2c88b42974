"""An ordinary user under Yama's ptrace_scope=1, and cgroup v2. One boot runs every scenario."""
import random
import re

import pytest

from support.command import DENIED, FAILED, OUTPUT
from support.dumps import hprof
from support.dumps.exhaustion import assert_shows_the_failure
from support.dumps.instant import assert_blocks_are_whole
from support.listing import listed
from support.supervised import only_failure
from support.system.guest import assert_answered, recorded, run_scenarios
from support.system.protection import kernel_can_protect

pytestmark = pytest.mark.guest


@pytest.fixture(scope="module")
def spares(request):
    """In MiB: too little for a plain dump, plenty, and in a soak some around what a fork needs."""
    chance = random.Random(request.config.getoption("--seed"))
    extra = min(20, (request.config.getoption("--soak") or 0) // 100)
    return [28, 512, *(chance.randrange(28, 256) for _ in range(extra))]


@pytest.fixture(scope="module")
def results(programs, tmp_path_factory, spares):
    return run_scenarios(programs, tmp_path_factory.mktemp("guest"), spares)


@pytest.mark.parametrize("name, status", [("run", 1), ("daemon", 0), ("agentless", 1)])
def test_run_needs_no_privilege(results, name, status):
    result = recorded(results, name)
    lines = only_failure(result).lines
    assert result.status == status and re.match("fork|freeze", lines.get("method", "")), lines
    assert_shows_the_failure(hprof.read(results / lines["file"]))


def test_the_bare_hook_is_denied_and_told_the_fix(results):
    result = recorded(results, "denied-hook")
    result.assert_error(DENIED, "Yama")
    assert "-agentpath:/opt/lib/heapdump/libheapdump.so " in result.stderr
    assert not (results / "denied-hook.hprof.gz").exists()


def test_no_file_is_advised_that_a_new_container_would_lack(results):
    result = recorded(results, "homeless-hook")
    result.assert_error(DENIED, "Yama")
    assert "heapdump run" in result.stderr and "-agentpath" not in result.stderr


def test_that_fix_works(results):
    assert recorded(results, "fixed-hook").summary()["method"].startswith("freeze")
    assert_shows_the_failure(hprof.read(results / "fixed-hook.hprof.gz"))


def test_a_dump_that_is_given_up_returns_its_admission(results):
    said = recorded(results, "cancelled").stderr
    assert "the attach request load" in said and "heapdump: wrote" not in said, said
    assert recorded(results, "readmitted").summary()["method"].startswith("freeze")


@pytest.mark.parametrize("name", ["admitted", "admitted-again"])
def test_a_jvm_admits_us_on_request(results, name):
    assert re.fullmatch(r"fork \(.*admitted.*\)", recorded(results, name).summary()["method"])
    hprof.read(results / f"{name}.hprof").assert_closed()
    assert_answered(results, "sibling")


def test_it_admits_nobody_else(results):
    assert "Permission denied" in recorded(results, "stranger").stderr


def test_check_foretells_the_admission(results):
    result = recorded(results, "check")
    [entry] = listed(result).values()
    assert (result.status, entry["method"]) == (0, "fork") and "admit" in entry["why"]


@pytest.mark.parametrize("name, method, status", [("nameless", "freeze", 0), ("no-agent", "jvm", 0),
                                                  ("no-place", "none", OUTPUT)])
def test_check_foretells_what_follows_the_admission(results, name, method, status):
    checked, dumped = recorded(results, f"{name}-check"), recorded(results, name)
    [entry] = listed(checked).values()
    assert (entry["method"], checked.status, dumped.status) == (method, status, status), entry
    assert status or dumped.summary()["method"].split()[0] == method
    assert not status or "Yama" in dumped.stderr
    assert re.fullmatch(r"Ballast  JDK \d\S*", entry["title"])


def test_watch_names_yama_for_what_it_cannot_see(results):
    recorded(results, "nameless-watch").assert_error(DENIED, "counters are in no file.*Yama")
    assert re.search("warning: .*may have crossed --at-heap.*cannot be counted.*Yama",
                     (results / "uncounted.stderr").read_text())


def test_method_jvm_needs_no_admission(results):
    assert recorded(results, "by-jvm").summary()["method"] == "jvm"
    assert hprof.read(results / "by-jvm.hprof").statics("Ballast")["blocks"]


def test_without_attach_nothing_helps_and_check_says_so(results):
    recorded(results, "closed").assert_error(DENIED, "Yama")
    result = recorded(results, "closed-check")
    [entry] = listed(result).values()
    assert (result.status, entry["method"]) == (DENIED, "none") and entry["remedy"]
    assert_answered(results, "closed")


def test_no_fork_where_the_kernel_would_kill_the_whole_group(results):
    assert recorded(results, "roomy").summary()["method"] == "fork"
    assert re.fullmatch(r"freeze \(.*memory.*\)", recorded(results, "tight").summary()["method"])
    [entry] = listed(recorded(results, "tight-check")).values()
    assert entry["method"] == "freeze" and "memory" in entry["why"]
    assert "oom_kill 0" in (results / "memory.events").read_text().splitlines()
    assert_answered(results, "guarded")


def test_inside_the_group_we_fit_or_refuse(results):
    assert recorded(results, "least").summary()["method"].startswith("freeze")
    recorded(results, "in-memory").assert_error(OUTPUT, "in memory")
    recorded(results, "too-little").assert_error(FAILED, "needs .* of memory")


def test_a_limit_outside_our_cgroup_namespace_is_not_taken_for_none(results):
    summary = recorded(results, "hidden").summary()
    assert summary["method"] == "fork" and "memory" in summary
    assert recorded(results, "visible").summary()["method"] == "fork"
    assert_answered(results, "hidden")


def test_the_stub_is_written_where_only_a_tracer_may_write_code(results):
    assert "Input/output error" in recorded(results, "forced-write").stderr
    assert any(recorded(results, "code-end").stdout)


def test_no_protection_where_the_kernel_would_skip_a_huge_page(programs, results):
    release = (results / "kernel").read_text()
    if programs.jdk.version < 17 or not kernel_can_protect(release, "x86_64"):
        pytest.skip("needs JDK 17, and Linux 6.1 in the guest")
    method = "protect" if kernel_can_protect(release, "x86_64", has_huge_pages=True) else "freeze"
    for name, wanted in [("small-pages", "protect"), ("huge-pages-to-come", method),
                         ("huge-pages-left", method)]:
        [entry] = listed(recorded(results, name)).values()
        assert entry["method"] == wanted, entry
        assert wanted == "protect" or "huge pages in shared memory" in entry["why"]
    assert recorded(results, "huge-pages").summary()["method"].split()[0] == method
    assert_answered(results, "huge-pages")


@pytest.mark.soak
def test_nor_does_a_churning_heap_get_the_group_killed(results, spares, tally):
    assert "oom_kill 0" in (results / "churn.events").read_text().splitlines()
    for done in range(len(spares)):
        method = recorded(results, f"churn-{done}").summary()["method"]
        assert re.fullmatch(r"fork|freeze \((a fork may need .* of memory|the JVM changed its "
                            r"memory faster|the fork .* when its lease ran out).*\)", method)
        assert_blocks_are_whole(hprof.read(results / f"churn-{done}.hprof.gz"))
        tally[f"near a memory limit with oom.group: {method.split()[0]}"] += 1
    assert len(tally) == 2
    ending = [(results / f"churn.{part}").read_text() for part in ("answer", "exit", "left")]
    assert ending == ["right\n", "0\n", ""]
