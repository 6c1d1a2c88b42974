#include "hprof/foreign.h"

#include <stdlib.h>

#include "base/numbers.h"
#include "hprof/format.h"

#define BYTES(text) text, sizeof(text) - 1
#define UNPACK(command) "run `" command " FILE | heapdump report -`"
#define AS_BINARY "write it with -o FILE, and copy that"
#define SEARCHED_SIZE (128 * KIB)
#define LEAST_LINE_ENDS 16
#define TAR_MAGIC_OFFSET 257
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
	{ BYTES("version https://git-lfs"), "a Git LFS pointer",
	  "fetch the dump with `git lfs pull`" },
	{ BYTES("PK\3\4"), "a zip archive", UNPACK("unzip -p") },
	{ BYTES("\x28\xb5\x2f\xfd"), "compressed with zstd", UNPACK("zstd -dc") },
	{ BYTES("\3757zXZ"), "compressed with xz", UNPACK("xz -dc") },
	{ BYTES("BZh"), "compressed with bzip2", UNPACK("bzip2 -dc") },
	{ BYTES("\x1f\x8b"), "compressed twice with gzip", UNPACK("gzip -dc") },
};

static struct error *reject(const struct signature *signature)
{
	return error_create(EXIT_FAILED, signature->remedy, "it is %s, not HotSpot's HPROF",
			    signature->what);
}

bool foreign_begins_as_hprof(const uint8_t *bytes, size_t size)
{
	return memcmp(bytes, HPROF_MAGIC, min_u64(size, sizeof(HPROF_MAGIC))) == 0 ||
	       memcmp(bytes, HPROF_OLD_MAGIC, min_u64(size, sizeof(HPROF_OLD_MAGIC))) == 0;
}

static bool begins_with(const uint8_t *bytes, size_t size, const char *start, size_t start_size)
{
	return size >= start_size && memcmp(bytes, start, start_size) == 0;
}

static bool begins_as_dump(const uint8_t *bytes, size_t size)
{
	return begins_with(bytes, size, BYTES("\x1f\x8b\x08")) ||
	       (size >= sizeof(HPROF_MAGIC) && foreign_begins_as_hprof(bytes, size));
}

// A terminal puts a carriage return before every line feed.
static bool has_terminals_line_ends(const uint8_t *bytes, size_t size)
{
	size_t count = 0;
	for (size_t i = 1; i < size; i++) {
		if (bytes[i] == '\n' && bytes[i - 1] != '\r')
			return false;
		count += bytes[i] == '\n';
	}
	return count >= LEAST_LINE_ENDS;
}

static bool is_text(uint8_t byte)
{
	return byte >= ' ' || (byte >= '\a' && byte <= '\r') || byte == '\033';
}

static struct error *name_mangling(const uint8_t *bytes, size_t size)
{
	if (begins_with(bytes, size, BYTES("\xff\xfeJ\0A\0V\0A\0")) ||
	    begins_with(bytes, size, BYTES("\xff\xfe\x1f\0")))
		return error_create(EXIT_FAILED,
				    AS_BINARY "; or redirect in cmd.exe or PowerShell 7.4",
				    "it was turned into UTF-16 text, as by PowerShell's `>`, which "
				    "loses bytes");
	if (begins_with(bytes, size, BYTES("\x1f\xef\xbf\xbd\x08")))
		return error_create(EXIT_FAILED, AS_BINARY,
				    "it was turned into UTF-8 text, which loses bytes");
	size_t start = 0;
	while (start < size && !begins_as_dump(bytes + start, size - start))
		if (!is_text(bytes[start++]))
			return NULL;
	if (start < size && has_terminals_line_ends(bytes + start, size - start))
		return error_create(
			EXIT_FAILED,
			"copy it again without -t in `kubectl exec`, `docker exec` or `ssh`",
			"it has passed through a terminal, which changed its bytes");
	if (!start || start == size)
		return NULL;
	return error_with_remedy(
		error_create(EXIT_FAILED, NULL, "it has %zu bytes of text before the dump", start),
		"run `tail -c +%zu FILE | heapdump report -`", start + 1);
}

struct error *foreign_by_mangling(struct input file)
{
	uint8_t *bytes = malloc(SEARCHED_SIZE);
	size_t size = 0;
	struct error *error =
		bytes ? input_read(file, 0, bytes, SEARCHED_SIZE, &size) : error_out_of_memory();
	if (!error)
		error = name_mangling(bytes, size);
	free(bytes);
	return error;
}

struct error *foreign_by_header(const uint8_t *bytes, size_t size)
{
	if (!size)
		return error_create(EXIT_FAILED, "check that the dump was written and copied",
				    "it is empty");
	if (foreign_begins_as_hprof(bytes, size))
		return NULL;
	if (size >= TAR_MAGIC_OFFSET + 5 && memcmp(bytes + TAR_MAGIC_OFFSET, "ustar", 5) == 0)
		return reject(&(struct signature){ .what = "a tar archive",
						   .remedy = UNPACK("tar -xOf") });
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
