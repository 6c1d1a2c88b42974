#include "base/containers/packed.h"

#include "base/cpu.h"

#define WIDEST_UNALIGNED 56 // a word must have all bits, wherever in a byte they start

#define MASKS_2(width) ((uint64_t)1 << (width)) - 1, ((uint64_t)2 << (width)) - 1
#define MASKS_8(width) \
	MASKS_2(width), MASKS_2((width) + 2), MASKS_2((width) + 4), MASKS_2((width) + 6)

const uint64_t PACKED_MASKS[] = { MASKS_8(0),  MASKS_8(8),  MASKS_8(16), MASKS_8(24), MASKS_8(32),
				  MASKS_8(40), MASKS_8(48), MASKS_8(56), UINT64_MAX };

// Each number's difference to the first is a multiple of 2 to the shift, as that to the least is.
INLINED struct packed_block measure(const uint64_t numbers[static PACKED_BLOCK])
{
	uint64_t bits = 0, least = numbers[0], most = numbers[0];
	for (size_t i = 0; i < PACKED_BLOCK; i++)
		bits |= numbers[i] ^ numbers[0];
	if (!bits)
		return (struct packed_block){ .least = least };
	if (bits <= UINT32_MAX) { // then the low halves decide, which vector code can compare
		uint32_t low = UINT32_MAX, high = 0;
		for (size_t i = 0; i < PACKED_BLOCK; i++) {
			low = (uint32_t)numbers[i] < low ? (uint32_t)numbers[i] : low;
			high = (uint32_t)numbers[i] > high ? (uint32_t)numbers[i] : high;
		}
		least = least >> 32 << 32 | low;
		most = most >> 32 << 32 | high;
	} else {
		for (size_t i = 0; i < PACKED_BLOCK; i++) {
			least = min_u64(least, numbers[i]);
			most = max_u64(most, numbers[i]);
		}
	}
	int shift = __builtin_ctzll(bits), width = 64 - __builtin_clzll(most - least) - shift;
	return (struct packed_block){ .least = least,
				      .width = (uint8_t)(width > WIDEST_UNALIGNED ? 64 : width),
				      .shift = (uint8_t)shift };
}

// `group` numbers at a time, which fit one word.
INLINED void put_groups(uint8_t *to, struct packed_block block, const uint64_t *numbers,
			unsigned group)
{
	uint64_t word = 0;
	for (unsigned at = 0, used = 0; at < PACKED_BLOCK; at += group) {
		uint64_t bits = 0;
#pragma GCC unroll 4
		for (unsigned i = group; i-- > 0;)
			bits = bits << block.width | (numbers[at + i] - block.least);
		word |= bits >> block.shift << used;
		used += group * block.width;
		memcpy(to, &word, sizeof(word));
		to += used / 8;
		word >>= used & ~7U;
		used %= 8;
	}
}

INLINED void put_bits(uint64_t *words, struct packed_block block, const uint64_t *numbers)
{
	if (!block.width)
		*words = 0;
	else if (4 * block.width + block.shift <= WIDEST_UNALIGNED)
		put_groups((uint8_t *)words, block, numbers, 4);
	else if (2 * block.width + block.shift <= WIDEST_UNALIGNED)
		put_groups((uint8_t *)words, block, numbers, 2);
	else if (block.width <= WIDEST_UNALIGNED)
		put_groups((uint8_t *)words, block, numbers, 1);
	else
		for (size_t i = 0; i < PACKED_BLOCK; i++)
			words[i] = (numbers[i] - block.least) >> block.shift;
}

INLINED struct error *flush(struct packed *packed)
{
	size_t whole = packed->blocks.count, count = packed->count - whole * PACKED_BLOCK;
	if (!count)
		return NULL;
	for (size_t i = count; i < PACKED_BLOCK; i++)
		packed->last_block[i] = packed->last_block[0];
	struct packed_block block = measure(packed->last_block);
	block.word = (uint32_t)packed->words.count;
	// A block takes a word for each bit of its width, and a load may reach one further.
	size_t end = packed->words.count + block.width;
	if (count > PACKED_BLOCK || end > UINT32_MAX || !VECTOR_RESERVE(&packed->words, end + 1) ||
	    !VECTOR_RESERVE(&packed->blocks, whole + 1) || !packed->blocks.items)
		return error_out_of_memory();
	put_bits(packed->words.items + block.word, block, packed->last_block);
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

struct error *packed_reserve(struct packed *packed, size_t more)
{
	size_t blocks = more / PACKED_BLOCK + 2;
	return VECTOR_RESERVE(&packed->blocks, packed->blocks.count + blocks) &&
			       VECTOR_RESERVE(&packed->words, packed->words.count + blocks * 64 + 1)
		       ? NULL
		       : error_out_of_memory();
}

struct error *packed_push_all(struct packed *packed, const uint64_t *numbers, size_t count,
			      uint64_t base)
{
	for (size_t done = 0; done < count;) {
		size_t at = packed->count % PACKED_BLOCK,
		       part = min_u64(PACKED_BLOCK - at, count - done);
		for (size_t i = 0; i < part; i++)
			packed->last_block[at + i] = numbers[done + i] + base;
		packed->count += part;
		done += part;
		if (at + part == PACKED_BLOCK)
			TRY(packed_flush(packed));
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

typedef uint64_t four_numbers __attribute__((vector_size(32)));

INLINED void unpack(struct packed_block block, const uint8_t *bytes, uint64_t *ret)
{
	uint64_t mask = packed_block_mask(&block), width = block.width;
	four_numbers places = { 0, width, 2 * width, 3 * width };
	for (size_t at = 0, bit = 0; at < PACKED_BLOCK; at += 4, bit += 4 * width) {
		four_numbers bits;
		if (4 * width <= WIDEST_UNALIGNED) {
			uint64_t word = load_u64(bytes + bit / 8) >> bit % 8;
			bits = (four_numbers){ word, word, word, word } >> places;
		} else {
			bits = (four_numbers){ load_u64(bytes + bit / 8),
					       load_u64(bytes + (bit + width) / 8),
					       load_u64(bytes + (bit + 2 * width) / 8),
					       load_u64(bytes + (bit + 3 * width) / 8) } >>
			       ((places + bit) & 7);
		}
		bits = ((bits & mask) << block.shift) + block.least;
		memcpy(ret + at, &bits, sizeof(bits));
	}
}

WIDE_CODE static void unpack_wide(struct packed_block block, const uint8_t *bytes, uint64_t *ret)
{
	unpack(block, bytes, ret);
}

size_t packed_unpack(const struct packed *packed, size_t start, uint64_t ret[static PACKED_BLOCK])
{
	struct packed_block block = packed->blocks.items[start / PACKED_BLOCK];
	const uint8_t *bytes = (const uint8_t *)(packed->words.items + block.word);
	if (cpu_is_wide())
		unpack_wide(block, bytes, ret);
	else
		unpack(block, bytes, ret);
	return min_u64(packed->count - start, PACKED_BLOCK);
}

size_t packed_find_above(const struct packed *packed, size_t start, uint64_t number)
{
	for (size_t at = start; at < packed->count; at++) {
		const struct packed_block *block = &packed->blocks.items[at / PACKED_BLOCK];
		if (number >= block->least &&
		    (number - block->least) >> block->shift >= packed_block_mask(block))
			at |= PACKED_BLOCK - 1;
		else if (packed_get(packed, at) > number)
			return at;
	}
	return packed->count;
}

// By the blocks alone at first, which touches far fewer pages.
size_t packed_find_last_within(const struct packed *packed, uint64_t number)
{
	size_t low = 0;
	for (size_t high = divide_up(packed->count, PACKED_BLOCK); high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		*(packed->blocks.items[middle].least <= number ? &low : &high) = middle;
	}
	low *= PACKED_BLOCK;
	for (size_t high = min_u64(low + PACKED_BLOCK, packed->count); high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		*(packed_get(packed, middle) <= number ? &low : &high) = middle;
	}
	return low;
}
