// Prefix codes as deflate wants them: canonical, complete, and of limited length.
#pragma once

#include <stdint.h>

#define MAX_SYMBOLS 288
#define MAX_CODE_LENGTH 15

struct huffman_code {
	uint8_t lengths[MAX_SYMBOLS]; // 0 for an unused symbol
	uint16_t words[MAX_SYMBOLS];  // reversed, so that they can be written from the lowest bit
};

// The counts sum to less than 2^23. There are at least 2 symbols, and at most 2^`longest`.
void huffman_build(const uint32_t *counts, unsigned symbol_count, unsigned longest,
		   struct huffman_code *ret);
