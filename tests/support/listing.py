"""Reads what `heapdump check` prints."""
import re


def listed(result, ours=None):
    """By pid. `title` is the rest of a JVM's first line.

    With `ours`, other pids get only that: those JVMs may be starting, ending or damaged.
    """
    jvms, pid = {}, None
    for line in result.stdout.decode().splitlines():
        if title := re.fullmatch(r"(\d+) *(.*)", line):
            pid = int(title[1])
            jvms[pid] = {"title": title[2]}
        elif line and (ours is None or pid in ours or not jvms):
            detail = re.fullmatch(r"  (method|why|halted|remedy) +(\S.*)", line)
            assert detail and jvms, result.stdout
            jvms[pid][detail[1]] = detail[2]
    return jvms
