#include "base/packed.h"

#include "base/cpu.h"

#define WIDEST_UNALIGNED 56 // a word must have all bits, wherever in a byte they start

// The differences to the first number have the same low zeros as those to the least.
INLINED struct packed_block measure(const uint64_t *numbers, size_t count)
{
	uint64_t least = UINT64_MAX, most = 0, bits = 0;
#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++) {
		least = min_u64(least, numbers[i]);
		most = max_u64(most, numbers[i]);
		bits |= numbers[i] ^ numbers[0];
	}
	int shift = bits ? __builtin_ctzll(bits) : 0,
	    width = bits ? 64 - __builtin_clzll(most - least) - shift : 0;
	return (struct packed_block){ .least = least,
				      .width = (uint8_t)(width > WIDEST_UNALIGNED ? 64 : width),
				      .shift = (uint8_t)shift };
}

INLINED void put_bits(uint64_t *words, struct packed_block block, const uint64_t *numbers,
		      size_t count)
{
	uint8_t *to = (uint8_t *)words;
	uint64_t word = 0;
	*words = 0;
	if (block.width == 64) {
		for (size_t i = 0; i < count; i++)
			words[i] = (numbers[i] - block.least) >> block.shift;
		return;
	}
	for (unsigned i = 0, used = 0; block.width && i < count; i++) {
		word |= (numbers[i] - block.least) >> block.shift << used;
		used += block.width;
		memcpy(to, &word, sizeof(word));
		to += used / 8;
		word >>= used & ~7U;
		used %= 8;
	}
}

INLINED struct error *flush(struct packed *packed)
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

WIDE_CODE static struct error *flush_wide(struct packed *packed)
{
	return flush(packed);
}

struct error *packed_flush(struct packed *packed)
{
	return cpu_is_wide() ? flush_wide(packed) : flush(packed);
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
