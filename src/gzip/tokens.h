// The literals and matches of one deflate block (RFC 1951), and how they become bits.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIN_MATCH 3
#define MAX_MATCH 258
#define MAX_DISTANCE 32768

// A token has its kind in the low 10 bits: a byte, or a kind of match plus its length less 3. In a
// KIND_MATCH, the 5 bits above have the distance's symbol plus one, and the rest its extra bits.
#define KIND_MATCH 256
#define KIND_USUAL_MATCH 512 // at the block's usual distance, which is quicker to write
#define TOKEN_KINDS 768
#define TOKEN_DISTANCE_SHIFT 10
#define TOKEN_EXTRA_SHIFT 15
#define DISTANCE_KINDS 32

struct tokens {
	uint32_t *items;
	size_t count;
	uint32_t usual_distance; // as a token has it; 0 for none
	uint32_t kind_counts[TOKEN_KINDS], distance_counts[DISTANCE_KINDS];
};

static inline uint32_t token_kind(uint32_t token)
{
	return token & ((1U << TOKEN_DISTANCE_SHIFT) - 1);
}

static inline uint32_t token_of_distance(uint32_t distance)
{
	uint32_t rest = distance - 1, extra_bits = 30 - (uint32_t)__builtin_clz(rest | 2);
	uint32_t symbol = 2 * extra_bits + (rest >> extra_bits);
	return (symbol + 1) << TOKEN_DISTANCE_SHIFT | (rest & ((1U << extra_bits) - 1))
							      << TOKEN_EXTRA_SHIFT;
}

static inline uint32_t token_distance_kind(uint32_t token)
{
	return token >> TOKEN_DISTANCE_SHIFT & (DISTANCE_KINDS - 1);
}

struct bit_writer {
	uint8_t *to; // up to 8 bytes beyond are written too
	uint64_t bits;
	unsigned count; // below 8 between calls
};

// Writes them as one block, or stores `bytes`, which they stand for, if that is about as short.
// Takes at most 6 bytes more than `size` for each started 65,535. Empties `tokens`.
void tokens_write_block(struct tokens *tokens, const uint8_t *bytes, size_t size, bool is_last,
			struct bit_writer *writer);
void tokens_store(const uint8_t *bytes, size_t size, bool is_last, struct bit_writer *writer);
