"""A running test program. It speaks the line protocol of tests/java/common/Fixture.java."""
import os
import select
import subprocess
from pathlib import Path

from support.dumps import hprof
from support.system import procfs
from support.waiting import PATIENCE_SECONDS, wait_until

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
# These do nothing between requests.
IDLE_PROGRAMS = {"Ballast", "Causes", "Crowd", "Leaks", "LoneMirror", "Nameless", "Natives",
                 "Owners", "Resolving", "Roots", "Sample", "Scattered", "Secrets", "Sizes",
                 "Upcall", "Values"}


def clean_environment():
    return {key: value for key, value in os.environ.items() if "JAVA_" not in key}


class Jvm:
    def __init__(self, programs, directory, main, *arguments, flags=(), launcher=(), ready=True,
                 **popen_options):
        self.jdk, self.directory, self.is_idle = programs.jdk, directory, main in IDLE_PROGRAMS
        # One pipe for both streams: anything that the JVM prints spoils the next answer.
        self.process = subprocess.Popen(
            [*launcher, *programs.command(main, *arguments, flags=flags)], cwd=directory, bufsize=0,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env=clean_environment(), preexec_fn=procfs.let_siblings_trace, **popen_options)
        self.pid = self.process.pid
        self.attach_socket = Path(f"/tmp/.java_pid{self.pid}")
        try:
            if "user" in popen_options:
                # That user's JVM could not replace what a killed JVM with this pid has left.
                self.attach_socket.unlink(missing_ok=True)
            if ready:
                self.expect("ready")
                self.settle()
        except BaseException:
            self.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        # An orderly exit removes the JVM's files in /tmp.
        self.process.stdin.close()
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.process.stdout.close()

    def read_line(self):
        assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "the JVM hangs"
        line = self.process.stdout.readline()
        assert line, f"the JVM ended with status {self.process.wait()}"
        return line.decode().rstrip("\n")

    def expect(self, expected):
        line = self.read_line()
        assert line == expected, f"the JVM printed {line!r}"

    def settle(self):
        """An idle program answers before its main thread, compilers and cleaners come to rest."""
        if self.is_idle:
            self.await_rest()

    def await_rest(self):
        wait_until(lambda: procfs.is_asleep(self.pid), "the JVM is at rest")

    def send(self, request):
        self.process.stdin.write(f"{request}\n".encode())

    def collections(self):
        self.send("collections")
        return int(self.read_line())

    def unloaded_classes(self):
        self.send("unloaded")
        return int(self.read_line())

    def assert_running(self):
        """It can still enter and leave a safepoint, and has printed nothing."""
        self.send("safepoint")
        self.expect("ok")

    def assert_unharmed(self):
        self.assert_running()
        assert not procfs.traced_threads(self.pid)
        assert not {procfs.state(thread) for thread in procfs.threads(self.pid)} & {"t", "T"}
        wait_until(lambda: not procfs.children(self.pid), "the JVM has no child or zombie", 10)
        wait_until(lambda: len(procfs.threads_named(self.pid, "VM Thread")) <= 1,
                   "the thread that forked has ended", 10)
        for directory in (Path("/tmp"), self.directory):
            assert not (directory / f".attach_pid{self.pid}").exists()

    def assert_finishes(self):
        """It is unharmed, finds its own results right, and exits cleanly with no fork left."""
        self.assert_unharmed()
        self.send("finish")
        self.expect("right")
        self.process.stdin.close()
        assert self.process.wait(PATIENCE_SECONDS) == 0
        assert not procfs.working_in(self.directory)
        assert self.process.stdout.read() == b""
        assert [name for name in os.listdir(self.directory) if not name.endswith(".log")] == []

    def jcmd(self, *command):
        return subprocess.run([self.jdk.tool("jcmd"), "-J-XX:TieredStopAtLevel=1", str(self.pid),
                               *map(str, command)], check=True, capture_output=True, text=True,
                              timeout=PATIENCE_SECONDS).stdout

    def own_dump(self):
        """The JDK's dump, with unreachable objects, so that no collection moves anything."""
        path = self.directory / "own.hprof"
        self.settle()
        self.jcmd("GC.heap_dump", "-all", path)
        self.settle()
        try:
            return hprof.read(path)
        finally:
            path.unlink()
