// A growing array of numbers that takes few bits for each where neighbours are alike. Each block
// keeps its least number, and the differences to that without their common low zeros.
#pragma once

#include "base/containers/vector.h"
#include "base/numbers.h"

#define PACKED_BLOCK 64

struct packed_block {
	uint64_t least;
	uint32_t word; // at which its bits start
	uint8_t width, shift;
};

struct packed {
	VECTOR(struct packed_block) blocks;
	u64_vector words;
	size_t count;
	uint64_t last_block[PACKED_BLOCK];
};

// An empty one.
static inline struct packed packed_within(struct allowance *allowance)
{
	return (struct packed){ .blocks.allowance = allowance, .words.allowance = allowance };
}

// So that pushing so many more numbers allocates nothing.
MUST_CHECK struct error *packed_reserve(struct packed *packed, size_t more);

// Pushes each of them plus `base`.
MUST_CHECK struct error *packed_push_all(struct packed *packed, const uint64_t *numbers,
					 size_t count, uint64_t base);

// Makes all that was pushed readable. More may be pushed afterwards.
MUST_CHECK struct error *packed_flush(struct packed *packed);

// The same, and gives back the room for more.
MUST_CHECK struct error *packed_finish(struct packed *packed);
void packed_deinit(struct packed *packed);

MUST_CHECK static inline struct error *packed_push(struct packed *packed, uint64_t number)
{
	packed->last_block[packed->count++ % PACKED_BLOCK] = number;
	return packed->count % PACKED_BLOCK ? NULL : packed_flush(packed);
}

extern const uint64_t PACKED_MASKS[64 + 1]; // by width

static inline uint64_t packed_block_mask(const struct packed_block *block)
{
	return PACKED_MASKS[block->width];
}

static inline uint64_t packed_get(const struct packed *packed, size_t index)
{
	const struct packed_block *block = &packed->blocks.items[index / PACKED_BLOCK];
	size_t bit = index % PACKED_BLOCK * block->width;
	uint64_t bits = load_u64((const uint8_t *)(packed->words.items + block->word) + bit / 8);
	return block->least + ((bits >> bit % 8 & packed_block_mask(block)) << block->shift);
}

// The block that begins at `start`. Gives its count.
size_t packed_unpack(const struct packed *packed, size_t start, uint64_t ret[static PACKED_BLOCK]);

// Quicker than packed_get where most of a block is read before another.
struct packed_reader {
	const struct packed *packed;
	size_t start;
	uint64_t block[PACKED_BLOCK];
};

static inline struct packed_reader packed_reader_of(const struct packed *packed)
{
	return (struct packed_reader){ .packed = packed, .start = SIZE_MAX / 2 };
}

static inline uint64_t packed_read(struct packed_reader *reader, size_t index)
{
	if (index - reader->start >= PACKED_BLOCK) {
		reader->start = align_down(index, PACKED_BLOCK);
		packed_unpack(reader->packed, reader->start, reader->block);
	}
	return reader->block[index % PACKED_BLOCK];
}

// The same, but it stays at its block.
static inline uint64_t packed_peek(const struct packed_reader *reader, size_t index)
{
	return index - reader->start < PACKED_BLOCK ? reader->block[index % PACKED_BLOCK]
						    : packed_get(reader->packed, index);
}

// The next index whose number may differ from that at `index`. It may be past the count.
static inline size_t packed_skip_equal(const struct packed *packed, size_t index)
{
	return packed->blocks.items[index / PACKED_BLOCK].width ? index + 1
								: (index | (PACKED_BLOCK - 1)) + 1;
}

// The first index from `start` on whose number is above `number`, or the count.
size_t packed_find_above(const struct packed *packed, size_t start, uint64_t number);

// The last index whose number is at most `number`. The numbers must not fall, and the first is 0.
size_t packed_find_last_within(const struct packed *packed, uint64_t number);
