"""Reads what `heapdump check` prints."""
import re


def listed(result):
    """By pid. `title` is the rest of a JVM's first line."""
    jvms = {}
    for line in result.stdout.decode().splitlines():
        if title := re.fullmatch(r"(\d+) *(.*)", line):
            jvm = jvms[int(title[1])] = {"title": title[2]}
        elif line:
            detail = re.fullmatch(r"  (method|why|halted|remedy) +(\S.*)", line)
            assert detail and jvms, result.stdout
            jvm[detail[1]] = detail[2]
    return jvms
