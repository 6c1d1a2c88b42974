"""Finds the JVM, and the way to it that holds it for the shortest time."""
from argparse import Namespace
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Optional

from .binaries import Binaries
from .cluster import Cluster
from .debugging import add_container, as_tracer, as_user
from .failure import FAILED, NO_JVM, USAGE, Failure
from .options import CHECK_OPTIONS, spell
from .pod import Json
from .session import Outcome, Place, run_heapdump
from .survey import NoShell, Process, Survey, take_survey
from .terminal import phrase_size

BEST_FIRST = "fork", "protect", "freeze", "jvm", None
TO_START = 8 << 20  # beside its file; from there on heapdump minds the limit itself
TO_ADD_CONTAINER = 24 << 20
ROOM_FOR_FORK = 128 << 20


@dataclass(frozen=True)
class Way:
    """`verdict` is the JVM's entry in the summary of `heapdump check`."""
    place: Place
    arguments: list[str]
    verdict: Json

    @property
    def method(self) -> Optional[str]:
        return None if self.verdict["error"] else str(self.verdict["method"])


def failure_of(outcome: Outcome, container: str) -> Failure:
    """heapdump's own words, if it had any."""
    said = "\n".join(outcome.said)
    cause, _, remedy = said.removeprefix("heapdump: ").partition("\n  remedy: ")
    status = outcome.status or FAILED
    if remedy:
        return Failure(status, cause, remedy)
    return Failure(FAILED, f"heapdump ended with status {status} in container {container}"
                   + (f": {cause}" if cause else ""), "try again with -v")


class Search:
    def __init__(self, cluster: Cluster, options: Namespace, binaries: Binaries,
                 cleanup: ExitStack) -> None:
        self.cluster, self.options, self.binaries = cluster, options, binaries
        self.cleanup = cleanup
        self.pod = cluster.read_pod()
        self.ways: list[Way] = []
        self.obstacles: list[Failure] = []
        self.target = ""
        # As the last survey saw them.
        self.survey: Optional[Survey] = None
        self.jvm: Optional[Process] = None
        self.spare: Optional[int] = None

    def _candidates(self) -> list[str]:
        named = self.options.container
        if named and named not in self.pod.containers:
            raise Failure(USAGE, f"the pod has no container {named}",
                          f"name one of {', '.join(self.pod.containers)}")
        names = [named] if named else [each["name"] for each in self.pod.lasting]
        if running := [name for name in names if "running" in self.pod.state(name)]:
            return running
        raise Failure(NO_JVM, f"container {named} is not running" if named
                      else "none of the pod's containers is running", "wait until it has started")

    def _survey_inside(self, name: str) -> Survey:
        directories = ["/tmp", "/var/tmp", *self.pod.scratch_volumes(name)]
        survey = take_survey(self.cluster, name, directories)
        return replace(survey, jvms=[jvm for jvm in survey.jvms if not self.pod.shares_processes
                                     or jvm.cgroup == survey.own.cgroup])

    def _choose_target(self) -> Optional[Survey]:
        """None if we cannot look into it."""
        surveys: dict[str, Optional[Survey]] = dict.fromkeys(self._candidates())
        lacks = {}
        for name in surveys if self.options.via != "debug" else ():
            try:
                surveys[name] = self._survey_inside(name)
            except NoShell as failure:
                lacks[name] = failure
        names = ([name for name, survey in surveys.items() if survey and survey.jvms]
                 or [name for name, survey in surveys.items() if not survey])
        if not names:
            raise Failure(NO_JVM, f"no JVM runs in container {' or '.join(surveys)}",
                          "name the pod and the container of one")
        if len(names) > 1 and self.pod.default_container not in names:
            raise Failure(USAGE, f"the JVM could be in container {' or '.join(names)}",
                          "name one with -c")
        self.target = names[0] if len(names) == 1 else self.pod.default_container
        if self.target in lacks:
            self.obstacles.append(lacks[self.target])
        return surveys[self.target]

    def _take_in(self, survey: Survey) -> None:
        if not survey.jvms:
            raise Failure(NO_JVM, f"no JVM runs in container {self.target}",
                          "name the container of one with -c")
        self.survey = survey
        self.jvm = next((jvm for jvm in survey.jvms if jvm.pid == self.options.pid), survey.jvms[0])
        if self.jvm.spare_memory is not None:
            self.spare = self.jvm.spare_memory

    def _lack_of_memory(self, needed: int) -> Optional[Failure]:
        if self.spare is not None and self.spare >= needed:
            return None
        found = "cannot be measured" if self.spare is None else f"is {phrase_size(self.spare)}"
        return Failure(FAILED, f"starting heapdump takes {phrase_size(needed)} of memory, and what "
                       f"container {self.target} has spare {found}",
                       "raise its limit, or run heapdump on the node")

    def _check(self, place: Place, survey: Survey, arguments: list[str]) -> Json:
        self.cluster.terminal.stage(f"sending heapdump to container {place.container}")
        pids = [jvm.pid for jvm in survey.jvms]
        named = self.options.pid or (pids[0] if len(pids) == 1 else None)
        outcome = run_heapdump(self.cluster, place, [
            "check", *([f"--pid={named}"] if named else []), *arguments,
            *spell(self.options, CHECK_OPTIONS)])
        if "jvms" not in outcome.summary:
            raise failure_of(outcome, place.container)
        verdicts: list[Json] = [each for each in outcome.summary["jvms"]
                                if str(each["pid"]) in pids]
        if not verdicts:
            raise Failure(NO_JVM, f"{named or 'what runs'} in container {self.target} is no JVM",
                          f"name one of these with -p: {', '.join(pids)}")
        if len(verdicts) > 1:
            found = ", ".join(f"{each['pid']} ({each['main_class']})" for each in verdicts)
            raise Failure(USAGE, f"container {self.target} has several JVMs: {found}",
                          "name one with -p")
        return verdicts[0]

    def _try(self, container: str, survey: Survey) -> None:
        is_inside = container == self.target
        binary = self.binaries.to_send(survey.cpu)
        if not survey.directory:
            self.obstacles.append(Failure(
                FAILED, f"container {container} has no directory to write and run a file in",
                "mount an emptyDir on /tmp"))
            return
        if (is_inside or self.pod.has_memory_limit) and (
                lack := self._lack_of_memory(len(binary) + TO_START)):
            self.obstacles.append(lack)
            return
        agents = [path for jvm in survey.jvms for parent in ("tmp", "var/tmp")
                  if (path := f"/proc/{int(jvm.pid)}/root/{parent}/heapdump-{survey.own.user[0]}")
                  not in survey.agents]
        place = Place(container, survey.directory, binary, agents)
        is_same = not is_inside and self.pod.have_same_seccomp(container, self.target)
        arguments = ["--same-seccomp"] if is_same else []
        verdict = self._check(place, survey, arguments)
        self.cluster.terminal.log(f"from container {container}: {verdict}")
        self.jvm = next(jvm for jvm in survey.jvms if jvm.pid == str(verdict["pid"]))
        self.ways.append(Way(place, [f"--pid={verdict['pid']}", *arguments], verdict))

    def _try_debug_container(self, user: Optional[tuple[int, int]]) -> None:
        """Without a user, it may trace anybody."""
        security = (as_user(self.pod, self.target, user) if user
                    else as_tracer(self.pod, self.target))
        if self.pod.has_memory_limit and self.spare is not None and (
                lack := self._lack_of_memory(TO_ADD_CONTAINER)):
            self.obstacles.append(lack)
            return
        try:
            name, self.pod = add_container(self.cluster, self.target, self.options.image, security,
                                           self.cleanup)
            self.cluster.terminal.note(
                f"added debug container {name}, as user {security['runAsUser']}"
                + (" with SYS_PTRACE" if user is None else ""))
            survey = take_survey(self.cluster, name, ["/tmp"])
        except Failure as failure:
            self.obstacles.append(failure)
            return
        survey = replace(survey, jvms=[jvm for jvm in survey.jvms if not self.pod.shares_processes
                                       or self.pod.runtime_id(self.target) in jvm.cgroup])
        self._take_in(survey)
        if not user or not self._is_other_user():
            self._try(name, survey)

    def _is_other_user(self) -> bool:
        return bool(self.survey and self.jvm and self.survey.own.user != self.jvm.user)

    def _is_done(self) -> bool:
        wanted = [self.options.method]
        if wanted == ["auto"]:
            wanted = ["jvm"] if self.options.all else ["fork", "protect"]
        return self.options.via == "exec" or any(way.method in wanted for way in self.ways)

    def _is_locked_out(self) -> bool:
        return bool(self.jvm and not self.jvm.is_traceable)

    def _would_twin_help(self) -> bool:
        """A container like the JVM's own. None is added for a JVM that cannot be forked anyway."""
        if self._is_locked_out():
            # Under Yama the JVM can admit us, if it can load an agent.
            return self._is_other_user() or not self.ways
        is_tight = (self.spare or 0) < ROOM_FOR_FORK
        return not self.ways or (is_tight and not self.pod.has_memory_limit)

    def _explore(self) -> None:
        if survey := self._choose_target():
            self.spare = survey.own.spare_memory
            self._take_in(survey)
            self._try(self.target, survey)
        if not self._is_done() and self._would_twin_help():
            user = self.jvm.user if self.jvm else self.pod.likely_user(self.target)
            self._try_debug_container(user)
            if self.jvm and self.jvm.user != user:
                self._try_debug_container(self.jvm.user)
        # At 3, Yama lets nobody trace.
        if (not self._is_done() and self._is_locked_out()
                and self.survey and self.survey.yama_scope != "3"):
            self._try_debug_container(None)

    def find_way(self) -> Way:
        self._explore()
        causes = list(dict.fromkeys(each.cause for each in self.obstacles))
        best = min(self.ways, key=lambda way: BEST_FIRST.index(way.method), default=None)
        if not best:
            last = self.obstacles[-1]
            raise Failure(last.status, "; ".join(causes), last.remedy)
        if error := best.verdict["error"]:
            raise Failure(error["exit_status"], "; ".join([error["cause"], *causes]),
                          error["remedy"])
        for cause in causes if not self._is_done() else ():
            self.cluster.terminal.note(cause)
        return best
