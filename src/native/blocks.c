#include "native/blocks.h"

#define STRETCH 4096 // positions

void blocks_drop(struct blocks *blocks)
{
	VECTOR_FREE(&blocks->spans);
	VECTOR_FREE(&blocks->all);
	VECTOR_FREE(&blocks->by_stretch);
	blocks->is_dropped = true;
	blocks->width = 0;
}

// Takes `error`, which may be NULL.
static void drop_if(struct blocks *blocks, struct error *error)
{
	if (error)
		blocks_drop(blocks);
	error_discard(error);
}

void blocks_begin_span(struct blocks *blocks, struct address_range span)
{
	size_t count = blocks->all.count;
	uint64_t position = count ? blocks->all.items[count - 1].position + 1ULL : 0;
	if (position + (span.end - span.start) / BLOCK_HEADER >= UINT32_MAX)
		blocks_drop(blocks);
	if (blocks->is_dropped)
		return;
	blocks->lowest = count ? blocks->lowest : span.start;
	blocks->width = span.end - blocks->lowest;
	drop_if(blocks, VECTOR_PUSH(&blocks->spans,
				    (struct span){ span.start, span.end, (uint32_t)position }));
}

static uint32_t position_in(const struct span *span, uint64_t address)
{
	return span->first_position + (uint32_t)((address - span->start) / BLOCK_HEADER);
}

void blocks_add(struct blocks *blocks, uint64_t start, bool is_in_use)
{
	if (blocks->all.count >= blocks->limit)
		blocks_drop(blocks);
	if (blocks->is_dropped)
		return;
	uint32_t position = position_in(&blocks->spans.items[blocks->spans.count - 1], start);
	struct error *error = NULL;
	while (!error && blocks->by_stretch.count <= position / STRETCH)
		error = VECTOR_PUSH(&blocks->by_stretch, (uint32_t)blocks->all.count);
	if (!error)
		error = VECTOR_PUSH(&blocks->all,
				    (struct malloc_block){ position, is_in_use ? 0 : NOT_IN_USE });
	drop_if(blocks, error);
}

void blocks_end_span(struct blocks *blocks)
{
	if (!blocks->is_dropped)
		blocks_add(blocks, blocks->spans.items[blocks->spans.count - 1].end, false);
}

struct malloc_block *blocks_find(const struct blocks *blocks, uint64_t pointer,
				 uint64_t *ret_offset)
{
	uint64_t address = pointer - BLOCK_HEADER;
	const struct span *span = RANGE_FIND(&blocks->spans, address);
	if (!span)
		return NULL;
	uint32_t position = position_in(span, address), stretch = position / STRETCH;
	size_t first = subtract_or_zero(blocks->by_stretch.items[stretch], 1),
	       end = stretch + 1 < blocks->by_stretch.count ? blocks->by_stretch.items[stretch + 1]
							    : blocks->all.count;
	struct malloc_block *block = blocks->all.items + first;
	for (size_t count = end - first; count > 1; count -= count / 2)
		block += block[count / 2].position <= position ? count / 2 : 0;
	// Malloc's own links, which stay behind in reused memory, lead to the next block's header.
	if (position_in(span, pointer) == block[1].position)
		return NULL;
	*ret_offset =
		(uint64_t)(position - block->position) * BLOCK_HEADER + address % BLOCK_HEADER;
	return block;
}

struct address_range blocks_range(const struct blocks *blocks, const struct malloc_block *block)
{
	const struct span *span = blocks->spans.items;
	for (size_t count = blocks->spans.count; count > 1; count -= count / 2)
		span += span[count / 2].first_position <= block->position ? count / 2 : 0;
	uint64_t origin = span->start - (uint64_t)span->first_position * BLOCK_HEADER;
	return (struct address_range){ origin + (uint64_t)block->position * BLOCK_HEADER,
				       origin + (uint64_t)block[1].position * BLOCK_HEADER };
}
