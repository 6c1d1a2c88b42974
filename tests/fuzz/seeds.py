"""Writes the fuzzer's first inputs into the directory argv[1]: tiny dumps in every form."""
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.dumps import packing  # noqa: E402
from support.dumps.hprof import STRING  # noqa: E402
from support.dumps.synthetic import (BYTE, INT, LONG, ROOT_TAGS, STRENGTHS, Model,  # noqa: E402
                                     Writer, record, references)

DOUBLE = 7
HOSTILE_NAME = "<b>|`\x1b[2J\n::error::##[group]##vso[a]##teamcity[b]\u009b\U0001f600"


def threads():
    model = Model()
    group = model.group("main", model.group("system"))
    stack = [model.frame("java/lang/OutOfMemoryError", "<init>"),
             model.frame("p/Main", "main", "Main.java", 7)]
    failed = model.thread("main", group, stack)
    model.thread(HOSTILE_NAME, model.group(HOSTILE_NAME, group), stack[1:])
    for kind in sorted(ROOT_TAGS.keys() - {"thread", "sticky_class"}):
        model.root(kind, model.primitives(24), failed, 1)
    return model


def newer_threads():
    """From JDK 9 on, strings are bytes. From 21 on, a thread's group is in a holder."""
    model = Model()
    model.define("java/lang/Thread$FieldHolder", references("group"))
    for name, fields in (("String", references("value") | {"coder": BYTE}),
                         ("Thread", references("name", "holder"))):
        changed = model.classes[f"java/lang/{name}"]
        changed.fields, changed.all_fields = fields, list(fields.items())
    for coder in (0, 1):
        holder = model.new("java/lang/Thread$FieldHolder", group=model.group("main"))
        name = model.new("java/lang/String", value=model.primitives(b"name"), coder=coder)
        model.thread("").values = {"name": name, "holder": holder}
    return model


def structures():
    model = Model()
    model.define("p/Node", references("next", "item") | {"number": LONG}, sticky=False)
    model.define(f"p/{HOSTILE_NAME}", references(HOSTILE_NAME), "p/Node")
    shared = model.primitives(256, INT)
    head = last = model.new(f"p/{HOSTILE_NAME}", item=shared)
    for _ in range(12):
        head = model.new("p/Node", next=head)
    last.values["next"] = head
    weak = [model.new(f"java/lang/ref/{strength.title()}Reference", referent=model.string(strength))
            for strength in STRENGTHS]
    cache = model.array([shared, None, *weak, *(model.primitives(32) for _ in range(6))])
    model.define("p/Main", statics={"head": head, "cache": cache})
    model.define("jdk/internal/loader/ClassLoaders$AppClassLoader", parent="java/lang/ClassLoader")
    model.classes["p/Node"].loader = model.new("jdk/internal/loader/ClassLoaders$AppClassLoader")
    model.string("unreachable")
    return model


def causes():
    """The classes that the diagnosis knows, small enough to mutate."""
    model = threads()
    model.define("java/nio/DirectByteBuffer",
                 references("att", "cleaner", "fd") | {"capacity": INT, "address": LONG})
    model.define("io/netty/buffer/PoolChunk", references("memory") | {"freeBytes": INT})
    model.define("io/netty/buffer/PooledByteBuf", references("memory") | {"maxLength": INT})
    model.define("java/util/concurrent/ThreadPoolExecutor", references("workQueue"))
    model.define("java/util/concurrent/LinkedBlockingQueue", references("head"))
    model.define("java/util/concurrent/LinkedBlockingQueue$Node", references("item", "next"))
    model.define("p/Loader", references("state", "ucp"), "java/lang/ClassLoader")
    memory = model.new("java/nio/DirectByteBuffer", capacity=1 << 30, address=1 << 12)
    link = model.new("java/util/concurrent/LinkedBlockingQueue$Node", item=memory)
    held = [model.new("java/nio/DirectByteBuffer", att=memory),
            model.new("io/netty/buffer/PoolChunk", memory=memory),
            model.new("io/netty/buffer/PooledByteBuf", memory=memory, maxLength=1 << 20),
            model.new("java/util/concurrent/ThreadPoolExecutor", workQueue=model.new(
                "java/util/concurrent/LinkedBlockingQueue", head=link))]
    for index in range(5):
        copy = model.define(f"copy {index}", sticky=False)
        copy.name, copy.loader = f"p/{HOSTILE_NAME}", model.new("p/Loader")
        held.append(copy)
    model.define("p/Holder", statics={"held": model.array(held)})
    return model


def collections():
    model = Model()
    model.define("java/util/HashMap", references("table") | {"size": INT})
    model.define("java/util/HashMap$Node", references("key", "value", "next"))
    model.define("[Ljava/util/HashMap$Node;")
    model.define("java/util/ArrayList", references("elementData") | {"size": INT})
    model.define("java/lang/Double", {"value": DOUBLE})
    model.define("java/time/Instant", {"seconds": LONG, "nanos": INT})
    values = [model.new("java/lang/Double", value=0x3FF8 << 48),
              model.new("java/time/Instant", nanos=1),
              model.new("java/util/ArrayList", elementData=model.array([None] * 4))]
    entry = None
    for value in values:
        entry = model.new("java/util/HashMap$Node", key=model.string(HOSTILE_NAME), value=value,
                          next=entry)
    table = model.array([entry, *[None] * 7], "[Ljava/util/HashMap$Node;")
    model.define("p/Main", statics={"cache": model.array([
        model.new("java/util/HashMap", table=table, size=3)])})
    return model


def with_error(writer, kind):
    notes = f"heapdump jvm 1:\nerror {kind}\nmessage m\njdk 17\nheap_limit 1000\n"
    writer.prelude += record(STRING, writer.pack("@", 2) + notes.encode())
    return writer


def with_size_notes(writer):
    """As in heapdump's own dumps."""
    notes = ["A0=8;", "R0=4;", f"O{writer.model.objects[0].id:x}=40;",
             *(f"C{each.id:x}=10;" for each in writer.model.classes.values())]
    writer.prelude += record(STRING, writer.pack("@", 1) + b"heapdump sizes 1:" +
                             "".join(notes).encode())
    first, second, *_ = (each.id for each in writer.model.classes.values())
    types = f"heapdump types 1:X{first:x}=0;I{second:x}={first:x};"
    writer.prelude += record(STRING, writer.pack("@", 3) + types.encode())
    return writer


def with_account(writer):
    """Its objects own native memory in turn, and are threads too."""
    account = (f"heapdump memory 1:\nsource image\nallocator glibc\nheap 4096\nstacks {1 << 20}\n"
               f"malloc_used {1 << 30}\ntmpfs 5\n"
               f"group field 9 {1 << 30} {1 << 29} 0 1 % p/A.b%c3%a9\n"
               f"group nobody 9 99 {1 << 28} 48 0 liba.so n::C\n")
    owners = "".join(f"G{index % 2}=0;N{each.id:x}=400000;S{each.id:x}=1000;"
                     for index, each in enumerate(writer.model.objects))
    for number, text in enumerate([account, f"heapdump owners 1:{owners}"], 4):
        writer.prelude += record(STRING, writer.pack("@", number) + text.encode())
    return writer


def seeds(build):
    for id_size in (4, 8):
        yield f"{id_size}-byte-ids", Writer(build(), id_size).encode()
    yield "one-record", Writer(build(), segmented=False, classes_last=True, seed=1).encode()
    plain = with_size_notes(Writer(build())).encode(per_segment=16)
    yield "sizes", plain
    for kind in ("heap", "metaspace", "direct", "threads"):
        yield kind, with_error(Writer(build()), kind).encode()
    yield "account", with_account(Writer(build())).encode()
    yield "truncated", plain[:-100]
    yield "gzip", packing.with_every_header_field(plain)
    yield "chunked", packing.chunked(plain, 1024)


if __name__ == "__main__":
    for build in (threads, newer_threads, structures, causes, collections):
        for form, data in seeds(build):
            Path(sys.argv[1], f"{build.__name__}-{form}").write_bytes(data)
