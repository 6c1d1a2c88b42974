"""Whether ZGC's heap can be write-protected here, and what is left of that."""
import ctypes
import os
import platform
import re
from functools import cache
from pathlib import Path

import pytest

from support.system import procfs
from support.waiting import wait_until

USERFAULTFD = {"x86_64": 323, "aarch64": 282}[platform.machine()]
SHARED_HUGE_PAGES = Path("/sys/kernel/mm/transparent_hugepage/shmem_enabled")


def kernel_can_protect(release, machine, has_huge_pages=False):
    oldest = (6, 12) if has_huge_pages else {"x86_64": (6, 1), "aarch64": (6, 10)}[machine]
    return tuple(map(int, re.findall(r"\d+", release)[:2])) >= oldest


@cache
def zgc_method():
    """The one that a JVM of our own user gets."""
    faults = ctypes.CDLL(None).syscall(USERFAULTFD, 0)
    if faults < 0:
        return "freeze"
    os.close(faults)
    setting = SHARED_HUGE_PAGES.read_text() if SHARED_HUGE_PAGES.exists() else ""
    has_huge_pages = not re.search(r"\[(never|deny)]", setting)
    can_protect = kernel_can_protect(platform.release(), platform.machine(), has_huge_pages)
    return "protect" if can_protect else "freeze"


def zgc_methods():
    """Users who lack the rights for `protect` get `freeze`."""
    return sorted({zgc_method(), "freeze"})


needs_protection = pytest.mark.skipif(
    zgc_method() != "protect", reason="needs Linux 6.1, and root or vm.unprivileged_userfaultfd")


def is_protected(pid):
    return bool(re.search(r"^VmFlags:.* uw ", Path(f"/proc/{pid}/smaps").read_text(), re.MULTILINE))


def saver_of(heapdump):
    [saver] = [child for child in procfs.children(heapdump.pid)
               if procfs.status(child).get("Name") == "heapdump-saver"]
    return saver


def assert_released(jvm):
    jvm.assert_unharmed()
    wait_until(lambda: not is_protected(jvm.pid), "the heap is no longer protected", 10)
