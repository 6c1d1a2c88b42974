"""Drives Natives.java, and measures a JVM's memory without heapdump."""
import os
import re
import struct
from bisect import bisect_left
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


def own_pages(start, entries, page=PAGE):
    """The addresses of the resident pages that are neither a file's nor the page of zeros."""
    return {start + index * page for index, (entry,) in enumerate(struct.iter_unpack("Q", entries))
            if entry & (PRESENT | OF_FILE | EXCLUSIVE) == PRESENT | EXCLUSIVE}


def pages_of(pid):
    pages = set()
    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/pagemap", "rb") as pagemap:
        for found in re.finditer(r"^(\w+)-(\w+) r..p", maps.read(), re.MULTILINE):
            start, end = int(found[1], 16), int(found[2], 16)
            pages |= own_pages(start, os.pread(pagemap.fileno(), (end - start) // PAGE * 8,
                                               start // PAGE * 8))
    return pages


def resident_by_kind(pages, tracking, version, page=PAGE):
    """By the ranges that the detailed text of Native Memory Tracking lists."""
    names = TRACKED_KINDS | ({"Unknown": "collector"} if version == 8 else {})  # for CMS
    ordered, kinds = sorted(pages), {}
    for start, end, name in re.findall(
            r"^\[(0x\w+) - (0x\w+)\] reserved(?: and committed)? \w+ for (.+?)(?: from)?\s*$",
            tracking, re.MULTILINE):
        if name in names:
            first, last = (bisect_left(ordered, int(each, 16)) for each in (start, end))
            kinds |= dict.fromkeys(ordered[first:last], names[name])
    return Counter({kind: count * page for kind, count in Counter(kinds.values()).items()})
