#include "hprof/foreign.h"

#include "base/numbers.h"
#include "hprof/format.h"

#define BYTES(text) text, sizeof(text) - 1
#define UNPACK "unpack it, or pipe it to `heapdump report -`"
#define USE_DTFJ "open it in Eclipse MAT with IBM's DTFJ plug-in"

static const struct signature {
	const char *bytes;
	size_t size;
	const char *what, *remedy;
} signatures[] = {
	{ BYTES("JAVA PROFILE 1.0.3"), "an Android heap dump",
	  "convert it with Android's hprof-conv" },
	{ BYTES("\0\x12portable heap dump"), "an OpenJ9 portable heap dump", USE_DTFJ },
	{ BYTES("// Version:"), "an OpenJ9 classic heap dump", USE_DTFJ },
	{ BYTES("\177ELF"), "a core file or a program", "give a core file as --core FILE" },
	{ BYTES("FLR\0"), "a flight recording", "read it with the JDK's `jfr print`" },
	{ BYTES("PK\3\4"), "a zip archive", UNPACK },
	{ BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd", UNPACK },
	{ BYTES("\3757zXZ"), "compressed with xz", UNPACK },
	{ BYTES("BZh"), "compressed with bzip2", UNPACK },
	{ BYTES("\x1f\x8b"), "compressed twice with gzip", UNPACK },
};

static struct error *reject(const struct signature *signature)
{
	return error_create(EXIT_FAILED, signature->remedy, "it is %s, not HotSpot's HPROF",
			    signature->what);
}

struct error *foreign_by_header(const uint8_t *bytes, size_t size)
{
	if (!size)
		return error_create(EXIT_FAILED, "check that the dump was written and copied",
				    "it is empty");
	if (memcmp(bytes, HPROF_MAGIC, min_u64(size, sizeof(HPROF_MAGIC))) == 0 ||
	    memcmp(bytes, HPROF_OLD_MAGIC, min_u64(size, sizeof(HPROF_OLD_MAGIC))) == 0)
		return NULL;
	for (const struct signature *known = signatures; known < signatures + COUNT_OF(signatures);
	     known++)
		if (size >= known->size && memcmp(bytes, known->bytes, known->size) == 0)
			return reject(known);
	return error_create(EXIT_FAILED, "give a dump by heapdump, jcmd or jmap",
			    "it is not an HPROF heap dump");
}

struct error *foreign_by_sub_record(uint8_t tag)
{
	// Its roots, an array without data, and the marker of a heap.
	return (tag >= 0x89 && tag <= 0x90) || tag == 0xc3 || tag == 0xfe ? reject(signatures)
									  : NULL;
}
