// Times our deflate encoder, libdeflate and ISA-L on the same grouped records, on one thread.
// It takes a plain dump, and prints a Markdown table. Checksums are left out.
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "hprof/regroup.h"

#define SAMPLED_BLOCKS 8 // one in so many
#define ROOM (2 * (size_t)GZIP_BLOCK_SIZE)

struct encoder {
	const char *name;
	size_t (*compress)(struct encoder *encoder, const struct plain *plain, uint8_t *to);
	int level;
	void *state;
	uint64_t time, size;
};

static size_t by_us(struct encoder *encoder, const struct plain *plain, uint8_t *to)
{
	if (!encoder->state)
		encoder->state = strided_create();
	return strided_deflate(encoder->state, plain->bytes.bytes, 0, plain->bytes.size,
			       &plain->runs, to);
}

static size_t by_libdeflate(struct encoder *encoder, const struct plain *plain, uint8_t *to)
{
	if (!encoder->state)
		encoder->state = libdeflate_alloc_compressor(encoder->level);
	return libdeflate_deflate_compress(encoder->state, plain->bytes.bytes, plain->bytes.size,
					   to, ROOM);
}

static size_t by_isal(struct encoder *encoder, const struct plain *plain, uint8_t *to)
{
	if (!encoder->state)
		encoder->state = malloc(ISAL_DEF_LVL3_DEFAULT);
	static struct isal_zstream stream;
	isal_deflate_stateless_init(&stream);
	stream.level = (uint32_t)encoder->level;
	stream.level_buf = encoder->state;
	stream.level_buf_size = ISAL_DEF_LVL3_DEFAULT;
	stream.next_in = plain->bytes.bytes;
	stream.avail_in = (uint32_t)plain->bytes.size;
	stream.next_out = to;
	stream.avail_out = ROOM;
	return isal_deflate_stateless(&stream) == COMP_OK ? stream.total_out : 0;
}

static struct encoder encoders[] = {
	{ "heapdump", by_us, 1 },	  { "libdeflate, level 1", by_libdeflate, 1 },
	{ "ISA-L, level 1", by_isal, 1 }, { "ISA-L, level 2", by_isal, 2 },
	{ "ISA-L, level 3", by_isal, 3 },
};

static void try_block(struct hprof_reader *reader, struct address_range part)
{
	static uint8_t bytes[ROOM];
	static struct plain plain;
	size_t size = 0;
	plain_clear(&plain);
	hprof_fail(reader,
		   input_read(reader->input, part.start, bytes, part.end - part.start, &size));
	hprof_regroup(reader, (struct address_range){ part.start, part.start + size }, bytes,
		      &plain);
	// Whichever is first finds the caches cold, so they take turns.
	static size_t turn;
	turn++;
	for (size_t i = 0; i < COUNT_OF(encoders); i++) {
		struct encoder *each = &encoders[(turn + i) % COUNT_OF(encoders)];
		uint64_t started = clock_now(), packed = each->compress(each, &plain, bytes);
		each->time += clock_now() - started;
		each->size += packed;
		hprof_expect(reader, packed, "an encoder failed");
	}
}

int main(int count, char **arguments)
{
	int file = count == 2 ? open(arguments[1], O_RDONLY) : -1;
	if (file < 0) {
		fputs("usage: encoders PLAIN_DUMP\n", stderr);
		return 2;
	}
	struct hprof_reader reader;
	struct hprof_item item;
	uint64_t plain_size = 0, segments = 0;
	hprof_reader_init(&reader, input_of_file(file));
	// In our dumps, a segment is what one member holds.
	while (hprof_next(&reader, &item)) {
		struct address_range part = { item.end, reader.at.segment_end };
		if (item.in_segment || item.tag != HPROF_SEGMENT || segments++ % SAMPLED_BLOCKS ||
		    part.end - part.start > GZIP_BLOCK_SIZE)
			continue;
		try_block(&reader, part);
		plain_size += part.end - part.start;
	}
	struct error *error = hprof_reader_finish(&reader);
	if (error) {
		fprintf(stderr, "%s: %s\n", arguments[1], error->cause);
		return 1;
	}
	puts("| | MiB/s | share of the plain size |\n|---|---|---|");
	for (const struct encoder *each = encoders; each < encoders + COUNT_OF(encoders); each++)
		printf("| %s | %.0f | %.2f%% |\n", each->name,
		       (double)plain_size / MIB * SECOND / (double)each->time,
		       100.0 * (double)each->size / (double)plain_size);
	return 0;
}
