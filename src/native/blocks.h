// The blocks that malloc has handed out, in address order, each with its owner.
#pragma once

#include "base/numbers.h"
#include "base/range.h"

#define MAX_MALLOC_BLOCKS (2 * MIB)
#define BLOCK_HEADER 16 // and the unit of all sizes
#define NEAR_START 64	// a library may keep a header of its own before what it hands out

// The low bits of an owner are a number; 0 for none.
#define OWNER_NUMBER 0x1fffffffU
#define OWNER_IS_PENDING 0x20000000U // the block has been taken, and is yet to be read
#define OWNER_IS_NEW 0x40000000U     // a long leads to the block, whose turn is yet to come
#define OWNER_IS_WEAK 0x80000000U    // any other may take the block
#define NOT_IN_USE UINT32_MAX

// Blocks that lie side by side.
struct span {
	uint64_t start, end;
	uint32_t first_position;
};

// It ends where the next begins.
struct malloc_block {
	uint32_t position; // in units, as if all spans were joined
	uint32_t owner;
};

struct blocks {
	VECTOR(struct span) spans;
	VECTOR(struct malloc_block) all; // each span's last is not in use
	u32_vector by_stretch; // for each stretch of positions, how many blocks begin before it
	size_t limit;
	bool is_dropped; // since there were more; then it is empty
	uint64_t lowest, width;
};

// In address order. The header of a block that is in use has `start`.
void blocks_begin_span(struct blocks *blocks, struct address_range span);
void blocks_add(struct blocks *blocks, uint64_t start, bool is_in_use);
void blocks_end_span(struct blocks *blocks);
void blocks_drop(struct blocks *blocks);

// A quick test, which most numbers fail.
static inline bool blocks_may_hold(const struct blocks *blocks, uint64_t pointer)
{
	return pointer - blocks->lowest < blocks->width;
}

// The block whose contents `pointer` leads to, and how far into them; or NULL. It may not be in
// use.
struct malloc_block *blocks_find(const struct blocks *blocks, uint64_t pointer,
				 uint64_t *ret_offset);

// With its header.
struct address_range blocks_range(const struct blocks *blocks, const struct malloc_block *block);
