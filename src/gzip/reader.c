// A guessed member counts if the one before it ends just there. While one batch of them is being
// read, the next is inflated.
#include "gzip/reader.h"

#include <inttypes.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/containers/vector.h"
#include "base/numbers.h"
#include "gzip/batch.h"
#include "gzip/member.h"

#define GUESSES_PER_WORKER 8
#define GUESS_COST (3 * MIB)	    // two slots, and its packed bytes
#define STREAM_BLOCK_SIZE (4 * MIB) // a checkpoint takes 1% of that
#define STREAM_SLOTS 4
#define MAX_BLOCKS (16 * MIB)
#define MAX_CHECKPOINTS (256 * KIB)
#define BRANCH_GUESSES 4 // which give it twice as many slots
#define NO_BLOCK SIZE_MAX

// A whole small member, or a part of a large one.
struct block {
	uint64_t plain_offset, file_offset;
	z_stream *checkpoint; // NULL where a member starts
	uint32_t packed_size; // of a whole small member; else 0
};

struct slot {
	struct buffer bytes; // first, so that a guess leads to its slot
	size_t block;
};

struct gzip_reader {
	struct batch batch;
	bool is_ahead; // the batch has been started, and is not ours to touch
	const struct cancel *cancel;
	VECTOR(struct block) blocks;
	size_t checkpoint_count;
	uint64_t file_offset, plain_size; // up to which the blocks are known
	z_stream *stream;		  // if that is inside a member
	bool ended, cut, has_tail;
	bool is_branch; // so its blocks are another's
	struct slot slots[2 * MAX_GUESSES + 1];
	unsigned last_slot;
};

bool gzip_has_magic(const uint8_t *bytes, size_t size)
{
	return size >= 2 && bytes[0] == 0x1f && bytes[1] == 0x8b;
}

// The least recently filled of the first `count`, emptied.
static struct slot *take_slot(struct gzip_reader *reader, unsigned count)
{
	reader->last_slot = (reader->last_slot + 1) % count;
	struct slot *slot = &reader->slots[reader->last_slot];
	slot->block = NO_BLOCK;
	slot->bytes.size = 0;
	return slot;
}

// For two batches. When it reads ahead, one more keeps the end of the batch before those.
static unsigned small_slots(const struct gzip_reader *reader)
{
	return 2 * reader->batch.limit + (reader->batch.workers > 1);
}

static struct error *add_block(struct gzip_reader *reader, struct block block, struct slot *slot)
{
	if (reader->blocks.count >= MAX_BLOCKS || reader->checkpoint_count > MAX_CHECKPOINTS)
		return error_create(EXIT_FAILED, "unpack it first",
				    "it has more than 16 Mi gzip members, or large ones of 1 TiB");
	slot->block = reader->blocks.count;
	block.plain_offset = reader->plain_size;
	reader->plain_size += slot->bytes.size;
	return VECTOR_PUSH(&reader->blocks, block);
}

static void stream_free(z_stream *stream)
{
	if (stream)
		inflateEnd(stream);
	free(stream);
}

// A copy of `from`; without one, a stream for a new member. NULL when memory is short.
static z_stream *stream_create(z_stream *from)
{
	z_stream *stream = calloc(1, sizeof(*stream));
	if (stream &&
	    (from ? inflateCopy(stream, from) : inflateInit2(stream, GZIP_WINDOW)) != Z_OK) {
		free(stream);
		return NULL;
	}
	return stream;
}

enum stream_end {
	BLOCK_IS_FULL,
	MEMBER_ENDED,
	FILE_ENDED
};

static struct error *stream_block(struct gzip_reader *reader, z_stream *stream, uint64_t *offset,
				  struct slot *slot, enum stream_end *ret)
{
	stream->next_out = buffer_extend(&slot->bytes, STREAM_BLOCK_SIZE);
	stream->avail_out = STREAM_BLOCK_SIZE;
	TRY(buffer_check(&slot->bytes));
	for (*ret = BLOCK_IS_FULL; *ret == BLOCK_IS_FULL && stream->avail_out;) {
		size_t count;
		reader->batch.packed.size = 0;
		TRY(cancel_poll(reader->cancel));
		TRY(batch_read(&reader->batch, *offset, PACKED_READ_STEP, &count));
		stream->next_in = reader->batch.packed.bytes;
		stream->avail_in = (uInt)count;
		int result = inflate(stream, Z_NO_FLUSH);
		*offset += count - stream->avail_in;
		if (result == Z_MEM_ERROR)
			return error_out_of_memory();
		if (result == Z_STREAM_END || result == Z_BUF_ERROR)
			*ret = result == Z_STREAM_END ? MEMBER_ENDED : FILE_ENDED;
		else if (result != Z_OK)
			return error_create(EXIT_FAILED, "copy it again, or take another dump",
					    "its gzip data is corrupt before offset %" PRIu64
					    ": %s",
					    *offset, stream->msg ? stream->msg : "no cause given");
	}
	slot->bytes.size -= stream->avail_out;
	return NULL;
}

static struct error *advance_by_stream(struct gzip_reader *reader)
{
	struct block block = { .file_offset = reader->file_offset };
	z_stream *stream = stream_create(reader->stream);
	if (!stream)
		return error_out_of_memory();
	struct slot *slot = take_slot(reader, STREAM_SLOTS);
	enum stream_end end = FILE_ENDED;
	struct error *error = stream_block(reader, stream, &reader->file_offset, slot, &end);
	block.checkpoint = reader->stream;
	reader->checkpoint_count += block.checkpoint != NULL;
	if (!error)
		error = add_block(reader, block, slot);
	if (error)
		stream_free(block.checkpoint);
	reader->stream = !error && end == BLOCK_IS_FULL ? stream : NULL;
	if (!reader->stream)
		stream_free(stream);
	reader->cut = !error && end == FILE_ENDED;
	reader->ended = error || reader->cut;
	return error;
}

static void prepare_batch(struct gzip_reader *reader)
{
	reader->batch.offset = reader->file_offset;
	for (unsigned i = 0; i < reader->batch.limit; i++)
		reader->batch.guesses[i].plain = &take_slot(reader, small_slots(reader))->bytes;
}

static struct error *adopt_batch(struct gzip_reader *reader)
{
	struct batch *batch = &reader->batch;
	reader->is_ahead = false;
	TRY(batch_finish(batch));
	const struct buffer *packed = &batch->packed;
	reader->has_tail = packed->size && (packed->bytes[0] != 0x1f ||
					    (packed->size > 1 && packed->bytes[1] != 0x8b));
	reader->ended = !packed->size || reader->has_tail;
	for (const struct guess *guess = batch->guesses; guess < batch->guesses + batch->count;
	     guess++) {
		if (batch->offset + guess->start != reader->file_offset || !guess->packed_size)
			continue;
		struct block block = { .file_offset = reader->file_offset,
				       .packed_size = (uint32_t)guess->packed_size };
		TRY(add_block(reader, block, (struct slot *)guess->plain));
		reader->file_offset += guess->packed_size;
	}
	return NULL;
}

static struct error *advance(struct gzip_reader *reader)
{
	if (reader->stream)
		return advance_by_stream(reader);
	TRY(cancel_poll(reader->cancel));
	if (!reader->is_ahead)
		prepare_batch(reader);
	TRY(adopt_batch(reader));
	if (reader->file_offset == reader->batch.offset)
		return reader->ended ? NULL : advance_by_stream(reader);
	if (reader->batch.workers > 1) {
		prepare_batch(reader);
		batch_start(&reader->batch);
		reader->is_ahead = true;
	}
	return NULL;
}

static struct error *load_again(struct gzip_reader *reader, const struct block *block,
				struct slot *slot)
{
	if (block->packed_size) {
		size_t count;
		reader->batch.packed.size = 0;
		TRY(batch_read(&reader->batch, block->file_offset, block->packed_size, &count));
		if (!batch_inflate(reader->batch.packed.bytes, count, &slot->bytes))
			slot->bytes.size = 0;
		return NULL;
	}
	z_stream *stream = stream_create(block->checkpoint);
	uint64_t offset = block->file_offset;
	enum stream_end end;
	struct error *error =
		stream ? stream_block(reader, stream, &offset, slot, &end) : error_out_of_memory();
	stream_free(stream);
	return error;
}

// The last block that starts at or before `offset`; so never an empty one.
static size_t find_block(const struct gzip_reader *reader, uint64_t offset)
{
	size_t low = 0;
	for (size_t high = reader->blocks.count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		if (reader->blocks.items[middle].plain_offset <= offset)
			low = middle;
		else
			high = middle;
	}
	return low;
}

static struct error *load(struct gzip_reader *reader, size_t number, struct slot **ret)
{
	for (*ret = reader->slots; *ret < reader->slots + COUNT_OF(reader->slots); ++*ret)
		if ((*ret)->block == number)
			return NULL;
	if (reader->is_ahead)
		TRY(adopt_batch(reader));
	const struct block *block = &reader->blocks.items[number];
	*ret = take_slot(reader, block->packed_size ? small_slots(reader) : STREAM_SLOTS);
	TRY(load_again(reader, block, *ret));
	(*ret)->block = number;
	return NULL;
}

static struct error *read_plain(void *context, uint64_t offset, void *to, size_t size, size_t *ret)
{
	struct gzip_reader *reader = context;
	for (*ret = 0; *ret < size;) {
		uint64_t at = offset + *ret;
		while (at >= reader->plain_size && !reader->ended)
			TRY(advance(reader));
		if (at >= reader->plain_size)
			break;
		size_t number = find_block(reader, at);
		struct slot *slot;
		TRY(load(reader, number, &slot));
		uint64_t skipped = at - reader->blocks.items[number].plain_offset;
		if (skipped >= slot->bytes.size)
			return error_create(EXIT_FAILED, "try again",
					    "it changed while it was being read");
		size_t count = min_u64(size - *ret, slot->bytes.size - skipped);
		memcpy((uint8_t *)to + *ret, slot->bytes.bytes + skipped, count);
		*ret += count;
	}
	return NULL;
}

struct gzip_reader *gzip_reader_create(struct input file, unsigned workers, uint64_t memory,
				       const struct cancel *cancel)
{
	struct gzip_reader *reader = calloc(1, sizeof(*reader));
	if (!reader)
		return NULL;
	reader->batch.file = file;
	reader->cancel = cancel;
	uint64_t affordable = max_u64(1, memory / GUESS_COST);
	reader->batch.limit =
		(unsigned)min_u64(min_u64(GUESSES_PER_WORKER * workers, MAX_GUESSES), affordable);
	reader->batch.workers = (unsigned)min_u64(workers, reader->batch.limit / 2);
	for (size_t i = 0; i < COUNT_OF(reader->slots); i++)
		reader->slots[i].block = NO_BLOCK;
	return reader;
}

void gzip_reader_settle(struct gzip_reader *reader)
{
	if (reader->batch.has_thread)
		error_discard(batch_finish(&reader->batch));
	stream_free(reader->stream);
	reader->stream = NULL;
	buffer_deinit(&reader->batch.packed);
	for (size_t i = 0; i < COUNT_OF(reader->slots); i++)
		buffer_deinit(&reader->slots[i].bytes);
}

struct gzip_reader *gzip_reader_branch(const struct gzip_reader *settled)
{
	struct gzip_reader *reader = gzip_reader_create(settled->batch.file, 1, 0, settled->cancel);
	if (reader) {
		reader->batch.limit = (unsigned)min_u64(settled->batch.limit, BRANCH_GUESSES);
		reader->blocks = settled->blocks;
		reader->plain_size = settled->plain_size;
		reader->ended = reader->is_branch = true;
	}
	return reader;
}

struct gzip_members gzip_reader_members(const struct gzip_reader *settled)
{
	size_t count = settled->checkpoint_count ? 0 : settled->blocks.count;
	return (struct gzip_members){ settled->plain_size, settled->blocks.items,
				      count * sizeof(struct block) };
}

struct error *gzip_reader_recall(struct gzip_reader *reader, const struct gzip_members *members)
{
	const struct block *blocks = members->list;
	for (size_t i = 0; i < members->size / sizeof(*blocks); i++) {
		TRY(VECTOR_PUSH(&reader->blocks,
				(struct block){ blocks[i].plain_offset, blocks[i].file_offset,
						.packed_size = blocks[i].packed_size }));
		reader->plain_size = members->plain_size;
	}
	while (reader->plain_size < members->plain_size && !reader->ended)
		TRY(advance(reader));
	return NULL;
}

void gzip_reader_free(struct gzip_reader *reader)
{
	if (!reader)
		return;
	gzip_reader_settle(reader);
	if (!reader->is_branch) {
		VECTOR_FOR_EACH (block, &reader->blocks)
			stream_free(block->checkpoint);
		VECTOR_FREE(&reader->blocks);
	}
	free(reader);
}

struct input gzip_reader_input(struct gzip_reader *reader)
{
	return (struct input){ read_plain, reader };
}

bool gzip_reader_is_cut(const struct gzip_reader *reader)
{
	return reader->cut;
}

uint64_t gzip_reader_tail_offset(const struct gzip_reader *reader)
{
	return reader->has_tail ? reader->file_offset : 0;
}
