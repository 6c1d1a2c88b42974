"""The command line."""
from argparse import ArgumentParser, Namespace
from typing import NoReturn

from .failure import USAGE, Failure

DEFAULT_IMAGE = "busybox:1.37"
KUBECTL_OPTIONS = "namespace", "context", "kubeconfig", "cluster", "user", "as", "as_group"
CHECK_OPTIONS = "jobs", "all", "redact", "method"
DUMP_OPTIONS = *CHECK_OPTIONS, "level", "timeout", "max_size", "quiet", "verbose"
REPORT_OPTIONS = "format", "top"


class Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Failure(USAGE, message, "see `kubectl heapdump --help`")


def _make_parser() -> Parser:
    parser = Parser(prog="kubectl heapdump", allow_abbrev=False,
                    usage="%(prog)s POD [-c CONTAINER] [-o FILE] [OPTIONS]",
                    description="Dump the heap of a pod's JVM to a file on this machine.")
    parser.add_argument("pod", metavar="POD", help="the pod's name")

    add = parser.add_argument_group("the way in").add_argument
    add("-c", "--container", metavar="NAME", help="default: the one that has a JVM")
    add("-p", "--pid", metavar="JVM", help="among several: its pid, main class or jar")
    add("--via", choices=("auto", "exec", "debug"), default="auto", metavar="WAY",
        help="exec adds no debug container, and debug runs nothing in the JVM's (default: auto)")
    add("--image", default=DEFAULT_IMAGE, help="of a debug container (default: %(default)s)")
    add("--binary", metavar="FILE", help="the heapdump to send (default: the installed one)")

    add = parser.add_argument_group("the dump").add_argument
    add("-o", "--output", metavar="FILE", help="a file, a directory, or - for standard output; "
        "%%p is the pid and %%t the time (default: heapdump-POD-%%t.hprof.gz)")
    add("-z", "--level", choices=list("0123456789"), metavar="0-9",
        help="gzip level (default: 6, or 0 for a name that ends in .hprof)")
    add("-f", "--force", action="store_true", help="replace FILE if it exists")
    add("-j", "--jobs", metavar="N", help="worker threads")
    add("--all", action="store_true", help="keep unreachable objects too; uses the method jvm")
    add("--redact", action="store_true", help="zero strings, arrays and numbers; keep the graph")
    add("--method", choices=("auto", "fork", "protect", "freeze", "jvm"), default="auto",
        metavar="NAME", help="auto, fork, protect, freeze or jvm (default: auto)")
    add("--timeout", metavar="TIME", help="give up the dump after TIME, such as 30s or 5min")
    add("--max-size", metavar="SIZE", help="give up a dump larger than SIZE, such as 2G")
    add("--json", metavar="FILE", help="write the summary as JSON too")
    add("--report", action="store_true", help="print a report on the dump")
    add("--format", choices=("text", "json", "markdown", "html"), metavar="NAME",
        help="of the report: text, json, markdown or html")
    add("--top", type=int, metavar="N", help="list N suspects, classes and threads")
    add("-q", "--quiet", action="store_true", help="print only warnings and errors")
    add("-v", "--verbose", action="store_true", help="log each call and decision")

    add = parser.add_argument_group("as for kubectl").add_argument
    add("-n", "--namespace", metavar="NAME")
    add("--context", metavar="NAME")
    add("--kubeconfig", metavar="FILE")
    add("--cluster", metavar="NAME")
    add("--user", metavar="NAME")
    add("--as", metavar="USER")
    add("--as-group", metavar="GROUP", action="append")
    return parser


def parse_options() -> Namespace:
    parser = _make_parser()
    options = parser.parse_args()
    kind, _, options.pod = options.pod.rpartition("/")
    if kind not in ("", "po", "pod", "pods") or not options.pod[:1].isalnum():
        parser.error("name a pod, as NAME or pod/NAME")
    if not options.report and (options.format or options.top is not None):
        parser.error("--format and --top go only with --report")
    if options.json == "-" and (options.output == "-" or options.report):
        parser.error("standard output cannot take the summary too")
    if options.level is None:
        options.level = "0" if (options.output or "").lower().endswith(".hprof") else "6"
    return options


def spell(options: Namespace, names: tuple[str, ...]) -> list[str]:
    """Those that were given, as arguments for another command."""
    words = []
    for name in names:
        given, option = getattr(options, name), "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words.append(option if value is True else f"{option}={value}")
    return words
