"""A JVM whose cgroup has no room for a second copy of its heap."""
import re
from contextlib import contextmanager

from .cgroup import child_cgroup

MIB = 1 << 20
HEAP_MIB = 512
# So that the JVM itself never needs more than it has.
FULL_SIZE = f"-Xms{HEAP_MIB}m", f"-Xmx{HEAP_MIB}m", "-XX:+AlwaysPreTouch"


@contextmanager
def pod(start_jvm, *arguments, spare_mib, flags=(), **options):
    """Yields the JVM and its cgroup. The JVM must end well, with no kill by the kernel."""
    with child_cgroup("memory") as cgroup, start_jvm(
            *arguments, flags=[*FULL_SIZE, "-XX:+StartAttachListener", *flags],
            launcher=cgroup.launcher, **options) as jvm:
        cgroup.leave_spare(spare_mib * MIB)
        yield jvm, cgroup
        assert cgroup.oom_kills() == 0
        jvm.assert_finishes()


def has_spilled(result):
    """By the log of -v."""
    return re.search(r"and (.*) were moved to disk", result.stderr)[1] != "0 B"
