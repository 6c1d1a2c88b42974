#include "gzip/huffman.h"

#include <stdbool.h>
#include <string.h>

#define SYMBOL_BITS 9
#define DIGIT_BITS 6

// Keys are a count above a symbol. Gives the buffer that has them by rising count.
static uint32_t *sort_keys(uint32_t *keys, uint32_t *spare, unsigned count, uint32_t all_bits)
{
	for (unsigned shift = SYMBOL_BITS; shift < 32 && all_bits >> shift; shift += DIGIT_BITS) {
		uint16_t places[1 << DIGIT_BITS] = { 0 };
		for (unsigned i = 0; i < count; i++)
			places[keys[i] >> shift & ((1 << DIGIT_BITS) - 1)]++;
		for (unsigned digit = 0, place = 0; digit < 1 << DIGIT_BITS; digit++) {
			unsigned here = places[digit];
			places[digit] = (uint16_t)place;
			place += here;
		}
		for (unsigned i = 0; i < count; i++)
			spare[places[keys[i] >> shift & ((1 << DIGIT_BITS) - 1)]++] = keys[i];
		uint32_t *sorted = spare;
		spare = keys;
		keys = sorted;
	}
	return keys;
}

// Huffman's tree, by two queues: inner nodes come to be in the order of their weights.
static void count_depths(const uint32_t *keys, unsigned count, unsigned longest,
			 unsigned by_length[static MAX_CODE_LENGTH + 1])
{
	uint32_t weights[MAX_SYMBOLS];
	uint16_t parents[MAX_SYMBOLS], depths[MAX_SYMBOLS];
	uint8_t leaves[MAX_SYMBOLS];
	for (unsigned node = 0, leaf = 0, inner = 0; node + 1 < count; node++) {
		uint32_t sum = 0;
		unsigned first_leaf = leaf;
		weights[node] = UINT32_MAX;
		for (int child = 0; child < 2; child++) {
			uint32_t next = leaf < count ? keys[leaf] >> SYMBOL_BITS : UINT32_MAX;
			bool is_leaf = next <= weights[inner];
			sum += is_leaf ? next : weights[inner];
			parents[inner] = (uint16_t)node; // the last to write this is right
			leaf += is_leaf;
			inner += !is_leaf;
		}
		weights[node] = sum;
		leaves[node] = (uint8_t)(leaf - first_leaf);
	}
	for (unsigned node = count - 1; node-- > 0;) {
		depths[node] = node + 2 == count ? 1 : depths[parents[node]] + 1;
		by_length[depths[node] < longest ? depths[node] : longest] += leaves[node];
	}
}

// Cutting the long words has overfilled the code. Each step frees the room of one longest word: a
// shorter word becomes two, and one of the longest takes the new place.
static void make_room(unsigned *by_length, unsigned longest)
{
	uint32_t used = 0;
	for (unsigned length = 1; length <= longest; length++)
		used += by_length[length] << (longest - length);
	for (; used > 1U << longest; used--) {
		unsigned length = longest - 1;
		while (length > 1 && !by_length[length])
			length--;
		by_length[length]--;
		by_length[length + 1] += 2;
		by_length[longest]--;
	}
}

static uint16_t reversed(uint32_t word, unsigned length)
{
	word = __builtin_bswap16((uint16_t)word);
	word = (word & 0x0f0f) << 4 | (word >> 4 & 0x0f0f);
	word = (word & 0x3333) << 2 | (word >> 2 & 0x3333);
	word = (word & 0x5555) << 1 | (word >> 1 & 0x5555);
	return (uint16_t)(word >> (16 - length));
}

void huffman_build(const uint32_t *counts, unsigned symbol_count, unsigned longest,
		   struct huffman_code *ret)
{
	uint32_t buffers[2][MAX_SYMBOLS + 1], *keys = buffers[0], all_bits = 0;
	unsigned used = 0;
	for (unsigned symbol = 0; symbol < symbol_count; symbol++) {
		keys[used] = counts[symbol] << SYMBOL_BITS | symbol;
		all_bits |= keys[used];
		used += counts[symbol] != 0;
	}
	// A complete code has two words at least.
	for (unsigned symbol = 0; used < 2; symbol++)
		if (!counts[symbol])
			keys[used++] = symbol;
	keys = sort_keys(keys, buffers[1], used, all_bits);

	unsigned by_length[MAX_CODE_LENGTH + 1] = { 0 };
	count_depths(keys, used, longest, by_length);
	make_room(by_length, longest);
	memset(ret->lengths, 0, symbol_count);
	for (unsigned length = longest, at = 0; length > 0; length--)
		for (unsigned left = by_length[length]; left > 0 && at < used; left--)
			ret->lengths[keys[at++] & ((1 << SYMBOL_BITS) - 1)] = (uint8_t)length;

	uint32_t next[MAX_CODE_LENGTH + 1] = { 0 };
	for (unsigned length = 2; length <= longest; length++)
		next[length] = (next[length - 1] + by_length[length - 1]) << 1;
	for (unsigned symbol = 0; symbol < symbol_count; symbol++)
		ret->words[symbol] = reversed(next[ret->lengths[symbol]]++, ret->lengths[symbol]);
}
