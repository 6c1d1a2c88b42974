// A growing array of numbers that takes few bits for each where neighbours are alike. Each block
// keeps its least number, and the differences to that without their common low zeros.
#pragma once

#include "base/numbers.h"
#include "base/vector.h"

#define PACKED_BLOCK 64

struct packed_block {
	uint64_t least;
	uint32_t word; // at which its bits start
	uint8_t width, shift;
};

// Zero it to start.
struct packed {
	VECTOR(struct packed_block) blocks;
	u64_vector words;
	size_t count;
	uint64_t last_block[PACKED_BLOCK];
};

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

static inline uint64_t packed_block_mask(const struct packed_block *block)
{
	return ((uint64_t)1 << block->width % 64) - 1 - block->width / 64;
}

static inline uint64_t packed_get(const struct packed *packed, size_t index)
{
	const struct packed_block *block = &packed->blocks.items[index / PACKED_BLOCK];
	size_t bit = index % PACKED_BLOCK * block->width;
	uint64_t bits = load_u64((const uint8_t *)(packed->words.items + block->word) + bit / 8);
	return block->least + ((bits >> bit % 8 & packed_block_mask(block)) << block->shift);
}

// The first index of `number`, or the count. Blocks that cannot hold it are passed over.
size_t packed_find(const struct packed *packed, uint64_t number);
