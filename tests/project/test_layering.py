"""The rules that keep the folders of src/ apart."""
import re
from collections import defaultdict
from graphlib import TopologicalSorter

import pytest

from support.paths import PROJECT, TESTS

pytestmark = pytest.mark.quick

SOURCE = PROJECT / "src"
TOP_TO_BOTTOM = ["cli", "supervise", "watch", "leaks", "mcp", "query", "inspect", "diff", "report",
                 "view", "analysis", "dump", "hold", "native", "hotspot", "hprof", "gzip", "output",
                 "os", "agent", "model", "base"]
COMMENT_OR_LITERAL = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'""", re.DOTALL)
PRINTS_OR_EXITS = re.compile(
    r"(?<![\w.>])(?:v?[fd]?printf|f?puts|putchar|perror|v?(?:err|warn)x?|exit|quick_exit|abort)\("
    r"|\b(?:stdout|stderr|STDERR_FILENO)\b")


def sources():
    found = [(path.relative_to(SOURCE), path.read_text()) for path in SOURCE.rglob("*.[ch]")]
    assert found
    return found


def test_a_folder_includes_only_from_those_below_it():
    upward = []
    for path, text in sources():
        allowed = TOP_TO_BOTTOM[TOP_TO_BOTTOM.index(path.parts[0]):]
        upward += [f"{path} includes from {folder}"
                   for folder in re.findall(r'^#include "([^"/]+)/', text, re.MULTILINE)
                   if folder not in allowed]
    assert upward == []


def test_no_folder_is_a_long_list():
    """A header and its source file count as one."""
    stems = defaultdict(set)
    for path in [*SOURCE.rglob("*"), *TESTS.rglob("*")]:
        if path.suffix in (".c", ".h", ".py", ".java") and path.stem != "__init__":
            stems[path.parent].add(path.stem)
    assert {folder: len(each) for folder, each in stems.items() if len(each) > 16} == {}


def test_only_the_cli_prints_or_exits():
    assert [f"{path}: {use}" for path, text in sources() if path.parts[0] != "cli"
            for use in PRINTS_OR_EXITS.findall(COMMENT_OR_LITERAL.sub("", text))] == []


def test_no_modules_include_each_other_in_a_circle():
    """A module is a header with its source file."""
    needs = defaultdict(set)
    for path, text in sources():
        module = str(path.with_suffix(""))
        needs[module] |= set(re.findall(r'^#include "(.+)\.h"', text, re.MULTILINE)) - {module}
    assert len(list(TopologicalSorter(needs).static_order())) == len(needs)
