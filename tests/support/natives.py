"""Drives Natives.java, and measures a JVM's memory without heapdump."""
import os
import re
import struct
from collections import Counter

from support.reports import only, report

PAGE = os.sysconf("SC_PAGE_SIZE")
PRESENT, OF_FILE, EXCLUSIVE = 1 << 63, 1 << 61, 1 << 56
TRACKED_KINDS = {"Java Heap": "heap", "GC": "collector", "Class": "classes", "Metaspace": "classes",
                 "Shared class space": "classes", "Code": "code", "Thread Stack": "stacks"}


def take(jvm, *requests):
    """Gives by how much each request has made malloc's bytes in use grow."""
    grown = {}
    for request in requests:
        jvm.send(request)
        grown[request.split()[0]] = int(jvm.read_line())
    jvm.settle()
    return grown


def mallinfo(jvm):
    """The bytes in use, and the free ones."""
    jvm.send("malloc")
    jvm.read_line()  # the first answer takes memory itself
    jvm.settle()
    jvm.send("malloc")
    return tuple(map(int, jvm.read_line().split()))


def account(jvm, *arguments):
    return report("-p", jvm.pid, *arguments)["memory"]


def native_cause(found):
    return only(found["causes"], kind="native")


def own_pages(pid, start, end):
    """The addresses of the resident pages that are neither a file's nor the page of zeros."""
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        entries = os.pread(pagemap.fileno(), (end - start) // PAGE * 8, start // PAGE * 8)
    return {start + index * PAGE for index, (entry,) in enumerate(struct.iter_unpack("Q", entries))
            if entry & (PRESENT | OF_FILE | EXCLUSIVE) == PRESENT | EXCLUSIVE}


def tracked_ranges(jvm):
    """What Native Memory Tracking has reserved for the JVM's own kinds."""
    text = jvm.jcmd("VM.native_memory", "detail")
    kinds = TRACKED_KINDS | ({"Unknown": "collector"} if jvm.jdk.version == 8 else {})  # for CMS
    return [(int(start, 16), int(end, 16), kinds[name]) for start, end, name in re.findall(
        r"^\[(0x\w+) - (0x\w+)\] reserved(?: and committed)? \d+KB for (.+?)(?: from)?\s*$", text,
        re.MULTILINE) if name in kinds]


def resident_by_kind(jvm, ranges):
    with open(f"/proc/{jvm.pid}/maps") as maps:
        readable = [[int(each, 16) for each in line.split()[0].split("-")] for line in maps
                    if line.split()[1][0] == "r"]
    kinds = {}
    for start, end, kind in ranges:
        for low, high in readable:
            if max(start, low) < min(end, high):
                kinds |= dict.fromkeys(own_pages(jvm.pid, max(start, low) // PAGE * PAGE,
                                                 min(end, high)), kind)
    return Counter({kind: count * PAGE for kind, count in Counter(kinds.values()).items()})
