"""--help, the man page and the completions name the same options, and all are installed."""
import re
import subprocess

import pytest

from support.command import run
from support.paths import BINARY, PROJECT

MAN_PAGE = PROJECT / "man/heapdump.1"
PLUGIN_PAGE = PROJECT / "man/kubectl-heapdump.1"
PLUGIN = PROJECT / "plugin"
BASH, ZSH, FISH = (PROJECT / "completions" / name
                   for name in ("heapdump.bash", "_heapdump", "heapdump.fish"))
METHOD_NAMES = {"auto", "fork", "protect", "freeze", "jvm"}
COMMANDS = {"run", "watch", "check", "report", "diff", "inspect", "query", "mcp", "index", "leaks"}


def options_in(text):
    return set(re.findall(r"(?<![\w-])(?:--[a-z][a-z-]+|-[a-zA-Z])(?![\w-])", text))


def listed_options(text):
    """Those that begin a line, as in `  -p, --pid PID  ...`."""
    entries = re.findall(r"^ +((?:-\w(?: \S+)?, )?--[a-z-]+)", text, re.MULTILINE)
    return options_in(" ".join(entries))


def output_of(*command):
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    return ended.stdout


def rendered(page):
    return output_of("groff", "-man", "-t", "-ww", "-Tascii", "-P-cbou", page)


def options_of(page):
    return listed_options(re.search(r"^OPTIONS\n(.*?)^\S", page, re.MULTILINE | re.DOTALL)[1])


def bash_offers(*words):
    script = """
        source "$0"
        COMP_WORDS=(heapdump "$@") COMP_CWORD=$# COMP_LINE="heapdump $*"
        COMP_POINT=${#COMP_LINE}
        [[ $(complete -p heapdump) =~ -F\\ ([^ ]+) ]]
        "${BASH_REMATCH[1]}" heapdump "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    return set(output_of("bash", "-c", script, BASH, *words).split())


def fish_offers(line):
    script = "source $argv[1]; complete -C $argv[2]"
    offers = output_of("fish", "--no-config", "-c", script, FISH, line)
    return {offer.split("\t")[0] for offer in offers.splitlines()}


@pytest.fixture(scope="module")
def options():
    found = set().union(*(listed_options(run(command, "--help").stdout.decode())
                          for command in ("dump", *COMMANDS)))
    assert {"-p", "--pid", "--method", "--on", "--max-dumps", "--redact", "--json", "--core",
            "--sysroot", "--all"} <= found
    return found


def test_every_option_in_the_help_is_known(options):
    unknown = run("--colour").stderr
    assert "--colour" in unknown
    assert [each for each in options
            if all(run(*command, each, "--colour").stderr == unknown.replace("--colour", each)
                   for command in ([], ["run"], ["leaks"], ["report"], ["diff"],
                                   ["inspect"]))] == []


def test_the_man_page_renders_cleanly_and_lists_them(options):
    page = rendered(MAN_PAGE)
    assert options_of(page) == options
    assert all(f"heapdump {command}" in page for command in COMMANDS)


def test_the_plugin_has_the_options_of_a_dump_and_its_page_lists_them():
    own = listed_options(output_of(PLUGIN / "kubectl-heapdump", "--help"))
    assert options_of(rendered(PLUGIN_PAGE)) == own
    assert listed_options(run("dump", "--help").stdout.decode()) - own == {
        "--core", "--sysroot", "--same-seccomp", "--max-total", "--step-summary", "-V", "--version"}


def test_the_messages_that_are_explained_exist():
    sources = [*(PROJECT / "src").rglob("*.c"), *PLUGIN.rglob("*.py")]
    text = re.sub(r'"\s+"', "", "".join(path.read_text() for path in sources))
    cells = re.findall(r"^\| (`.+?`) \|", (PROJECT / "docs/troubleshooting.md").read_text(),
                       re.MULTILINE)
    parts = [part.strip() for cell in cells for message in re.findall("`(.+?)`", cell)
             for part in message.split("…")]
    assert len(parts) > 20 and [part for part in parts if part not in text] == []


def test_links_between_the_pages_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}

    broken = []
    for page in [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]:
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


def test_bash_completes_them(options):
    offered = bash_offers("-").union(*(bash_offers(command, "-") for command in COMMANDS))
    assert {each for each in options if each.startswith("--")} <= offered <= options
    assert bash_offers("--method", "") == METHOD_NAMES
    assert COMMANDS <= bash_offers("")


def test_fish_completes_them(options):
    offered = [fish_offers(f"heapdump {command} -") for command in ("", *COMMANDS)]
    assert set().union(*offered) == options
    assert COMMANDS <= fish_offers("heapdump ")
    assert fish_offers("heapdump --method ") == METHOD_NAMES


def test_zsh_completes_them(options):
    # The real _arguments works only inside the line editor, so this one prints its specifications.
    script = '_arguments() { print -rl -- "$@" }; compdef() { }; source $0'
    specifications = output_of("zsh", "-fc", script, ZSH)
    described = re.findall(r"^(?:\(.*?\))?\*?(-[\w-]+?)[+=-]*\[", specifications, re.MULTILINE)
    assert set(described) == options
    assert all(name in specifications for name in METHOD_NAMES | COMMANDS)


def test_meson_installs_the_command_and_its_documentation(tmp_path):
    subprocess.run(["meson", "install", "-C", BINARY.parent, "--no-rebuild", "--quiet",
                    "--destdir", tmp_path], check=True)
    [command] = tmp_path.glob("**/bin/heapdump")
    assert run("-V", binary=command).stdout == run("-V").stdout
    share = command.parents[1] / "share"
    expected = {
        share / "man/man1/heapdump.1": MAN_PAGE,
        share / "man/man1/kubectl-heapdump.1": PLUGIN_PAGE,
        command.with_name("kubectl-heapdump"): PLUGIN / "kubectl-heapdump",
        **{share.parent / "lib/heapdump" / path.relative_to(PLUGIN): path
           for path in PLUGIN.glob("kubectl_heapdump/*.*")},
        share / "bash-completion/completions/heapdump": BASH,
        share / "zsh/site-functions/_heapdump": ZSH,
        share / "fish/vendor_completions.d/heapdump.fish": FISH,
    }
    assert "usage: kubectl heapdump" in output_of(command.with_name("kubectl-heapdump"), "--help")
    agent = command.parents[1] / "lib/heapdump/libheapdump.so"
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {command, agent, *expected}
    options = run("run", "--", "printenv", "JAVA_TOOL_OPTIONS", binary=command).stdout.decode()
    assert f"path={agent.parent}:" in options and agent.stat().st_mode & 0o777 == 0o755
    assert all(path.read_bytes() == source.read_bytes() for path, source in expected.items())
