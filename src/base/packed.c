#include "base/packed.h"

#define WIDEST_UNALIGNED 57 // one load must get all bits, wherever in a byte they start

static struct packed_block measure(const uint64_t *numbers, size_t count)
{
	uint64_t least = UINT64_MAX, bits = 0;
	for (size_t i = 0; i < count; i++)
		least = min_u64(least, numbers[i]);
	for (size_t i = 0; i < count; i++)
		bits |= numbers[i] - least;
	int shift = bits ? __builtin_ctzll(bits) : 0,
	    width = bits ? 64 - __builtin_clzll(bits) - shift : 0;
	return (struct packed_block){ .least = least,
				      .width = (uint8_t)(width > WIDEST_UNALIGNED ? 64 : width),
				      .shift = (uint8_t)shift };
}

static void put_bits(uint64_t *to, struct packed_block block, const uint64_t *numbers, size_t count)
{
	uint64_t word = 0;
	for (unsigned i = 0, used = 0; i < count; i++) {
		uint64_t bits = (numbers[i] - block.least) >> block.shift;
		word |= bits << used;
		used += block.width;
		if (used >= 64) {
			*to++ = word;
			used -= 64;
			word = used ? bits >> (block.width - used) : 0;
		}
	}
	*to = word;
}

struct error *packed_flush(struct packed *packed)
{
	size_t whole = packed->blocks.count, count = packed->count - whole * PACKED_BLOCK;
	if (!count)
		return NULL;
	struct packed_block block = measure(packed->last_block, min_u64(count, PACKED_BLOCK));
	block.word = (uint32_t)packed->words.count;
	// A block takes a word for each bit of its width, and a load may reach one further.
	size_t end = packed->words.count + block.width;
	if (count > PACKED_BLOCK || end > UINT32_MAX || !VECTOR_RESERVE(&packed->words, end + 1) ||
	    !VECTOR_RESERVE(&packed->blocks, whole + 1) || !packed->blocks.items)
		return error_out_of_memory();
	put_bits(packed->words.items + block.word, block, packed->last_block, count);
	packed->blocks.items[whole] = block;
	if (count == PACKED_BLOCK) {
		packed->words.count = end;
		packed->blocks.count++;
	}
	return NULL;
}

struct error *packed_finish(struct packed *packed)
{
	TRY(packed_flush(packed));
	VECTOR_SHRINK(&packed->words, packed->words.count + 64 + 1);
	VECTOR_SHRINK(&packed->blocks, packed->blocks.count + 1);
	return NULL;
}

void packed_deinit(struct packed *packed)
{
	VECTOR_FREE(&packed->blocks);
	VECTOR_FREE(&packed->words);
	packed->count = 0;
}

size_t packed_find(const struct packed *packed, uint64_t number)
{
	for (size_t start = 0; start < packed->count; start += PACKED_BLOCK) {
		const struct packed_block *block = &packed->blocks.items[start / PACKED_BLOCK];
		if (number < block->least ||
		    (number - block->least) >> block->shift > packed_block_mask(block))
			continue;
		for (size_t i = start; i < min_u64(start + PACKED_BLOCK, packed->count); i++)
			if (packed_get(packed, i) == number)
				return i;
	}
	return packed->count;
}
