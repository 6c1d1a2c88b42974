#include "gzip/tokens.h"

#include "base/cpu.h"
#include "base/numbers.h"
#include "gzip/huffman.h"

#define END_OF_BLOCK 256
#define LENGTH_SYMBOLS 286
#define DISTANCE_SYMBOLS 30
#define HEADER_SYMBOLS 19
#define LONGEST_HEADER_WORD 7
#define MAX_STORED 65535
#define MOST_BITS_AT_ONCE 56
#define LEAST_GAIN_SHARE 64 // below one part in so many, storing is not worth avoiding

enum {
	BLOCK_STORED = 0,
	BLOCK_DYNAMIC = 2
};
enum {
	REPEAT_LAST = 16,
	FEW_ZEROS = 17,
	MANY_ZEROS = 18
};

// The lengths of both codes, with runs shortened.
struct header {
	unsigned length_count, distance_count, step_count;
	struct {
		uint8_t symbol, extra;
	} steps[LENGTH_SYMBOLS + DISTANCE_SYMBOLS];
	struct huffman_code code;
};

// For each kind of token, its bits above their count.
struct tables {
	uint64_t kinds[TOKEN_KINDS];
	struct distance_entry {
		uint16_t word;
		uint8_t word_length, length;
	} distances[DISTANCE_KINDS];
};

static const uint8_t HEADER_EXTRA_BITS[HEADER_SYMBOLS] = { [REPEAT_LAST] = 2, 3, 7 };

INLINED void put_bits(struct bit_writer *writer, uint64_t bits, unsigned count)
{
	writer->bits |= bits << writer->count;
	writer->count += count;
	uint64_t word = htole64(writer->bits);
	memcpy(writer->to, &word, sizeof(word));
	writer->to += writer->count / 8;
	writer->bits >>= writer->count & ~7U;
	writer->count %= 8;
}

static inline unsigned length_extra_bits(unsigned rest)
{
	return rest == MAX_MATCH - MIN_MATCH ? 0 : 29 - (unsigned)__builtin_clz(rest | 4);
}

// `rest` is the length less 3.
static inline unsigned length_symbol(unsigned rest)
{
	unsigned extra_bits = length_extra_bits(rest);
	return rest == MAX_MATCH - MIN_MATCH
		       ? LENGTH_SYMBOLS - 1
		       : END_OF_BLOCK + 1 + 4 * extra_bits + (rest >> extra_bits);
}

static inline uint32_t matches_of(const struct tokens *tokens, unsigned rest)
{
	return tokens->kind_counts[KIND_MATCH + rest] +
	       tokens->kind_counts[KIND_USUAL_MATCH + rest];
}

static void add_step(struct header *header, uint32_t *counts, unsigned symbol, size_t extra)
{
	header->steps[header->step_count].symbol = (uint8_t)symbol;
	header->steps[header->step_count++].extra = (uint8_t)extra;
	counts[symbol]++;
}

// Gives its size in bits.
static uint64_t plan_header(const struct huffman_code *lengths,
			    const struct huffman_code *distances, struct header *ret)
{
	for (ret->length_count = LENGTH_SYMBOLS; !lengths->lengths[ret->length_count - 1];)
		ret->length_count--;
	for (ret->distance_count = DISTANCE_SYMBOLS; !distances->lengths[ret->distance_count - 1];)
		ret->distance_count--;
	uint8_t all[LENGTH_SYMBOLS + DISTANCE_SYMBOLS];
	memcpy(all, lengths->lengths, ret->length_count);
	memcpy(all + ret->length_count, distances->lengths, ret->distance_count);
	uint32_t counts[HEADER_SYMBOLS] = { 0 };
	ret->step_count = 0;
	for (size_t at = 0, end = ret->length_count + ret->distance_count, run; at < end;
	     at += run) {
		size_t longest = !all[at] ? 138 : at && all[at - 1] == all[at] ? 6 : 1;
		for (run = 1; run < longest && at + run < end && all[at + run] == all[at];)
			run++;
		if (run < 3) {
			run = 1;
			add_step(ret, counts, all[at], 0);
		} else if (run > 10) {
			add_step(ret, counts, MANY_ZEROS, run - 11);
		} else {
			add_step(ret, counts, all[at] ? REPEAT_LAST : FEW_ZEROS, run - 3);
		}
	}
	huffman_build(counts, HEADER_SYMBOLS, LONGEST_HEADER_WORD, &ret->code);
	uint64_t bits = 3 + 5 + 5 + 4 + 3 * HEADER_SYMBOLS;
	for (unsigned symbol = 0; symbol < HEADER_SYMBOLS; symbol++)
		bits += counts[symbol] *
			(uint64_t)(ret->code.lengths[symbol] + HEADER_EXTRA_BITS[symbol]);
	return bits;
}

static void write_header(const struct header *header, bool is_last, struct bit_writer *writer)
{
	static const uint8_t order[HEADER_SYMBOLS] = { 16, 17, 18, 0, 8,  7, 9,	 6, 10, 5,
						       11, 4,  12, 3, 13, 2, 14, 1, 15 };
	put_bits(writer, (uint64_t)is_last | BLOCK_DYNAMIC << 1, 3);
	put_bits(writer, header->length_count - (END_OF_BLOCK + 1), 5);
	put_bits(writer, header->distance_count - 1, 5);
	put_bits(writer, HEADER_SYMBOLS - 4, 4);
	for (unsigned i = 0; i < HEADER_SYMBOLS; i++)
		put_bits(writer, header->code.lengths[order[i]], 3);
	for (unsigned i = 0; i < header->step_count; i++) {
		unsigned symbol = header->steps[i].symbol, length = header->code.lengths[symbol];
		put_bits(writer,
			 header->code.words[symbol] | (uint64_t)header->steps[i].extra << length,
			 length + HEADER_EXTRA_BITS[symbol]);
	}
}

// The bits of a token's distance, and in `*ret_count` how many.
static inline uint64_t distance_bits(const struct tables *tables, uint32_t token,
				     unsigned *ret_count)
{
	struct distance_entry distance = tables->distances[token_distance_kind(token)];
	*ret_count = distance.length;
	return distance.word | token >> TOKEN_EXTRA_SHIFT << distance.word_length;
}

// Gives the size of the tokens in bits.
static uint64_t fill_tables(const struct tokens *tokens, const struct huffman_code *lengths,
			    const struct huffman_code *distances, struct tables *ret)
{
	uint64_t bits = lengths->lengths[END_OF_BLOCK];
	for (unsigned byte = 0; byte < 256; byte++) {
		ret->kinds[byte] = (uint32_t)lengths->words[byte] << 8 | lengths->lengths[byte];
		bits += (uint64_t)tokens->kind_counts[byte] * lengths->lengths[byte];
	}
	ret->distances[0] = (struct distance_entry){ 0 };
	for (unsigned symbol = 0; symbol < DISTANCE_SYMBOLS; symbol++) {
		uint8_t length = distances->lengths[symbol],
			extra_bits = (uint8_t)subtract_or_zero(symbol / 2, 1);
		ret->distances[symbol + 1] =
			(struct distance_entry){ .word = distances->words[symbol],
						 .word_length = length,
						 .length = length + extra_bits };
		bits += (uint64_t)tokens->distance_counts[symbol + 1] *
			(uint64_t)(length + extra_bits);
	}
	unsigned usual_count;
	uint64_t usual = distance_bits(ret, tokens->usual_distance, &usual_count);
	for (unsigned rest = 0; rest < 256; rest++) {
		if (!matches_of(tokens, rest))
			continue;
		unsigned symbol = length_symbol(rest), length = lengths->lengths[symbol],
			 extra_bits = length_extra_bits(rest), count = length + extra_bits;
		uint64_t word = lengths->words[symbol] | (rest & ((1U << extra_bits) - 1))
								 << length;
		ret->kinds[KIND_MATCH + rest] = word << 8 | count;
		ret->kinds[KIND_USUAL_MATCH + rest] =
			(word | usual << count) << 8 | (count + usual_count);
		bits += (uint64_t)matches_of(tokens, rest) * count;
	}
	return bits;
}

// Literals and matches take the same way, so that there is no branch to foresee.
static inline uint64_t token_bits(const struct tables *tables, uint32_t token, unsigned *ret_count)
{
	uint64_t kind = tables->kinds[token_kind(token)],
		 far = distance_bits(tables, token, ret_count);
	*ret_count += (uint8_t)kind;
	return kind >> 8 | far << (uint8_t)kind;
}

INLINED void put_two(struct bit_writer *writer, const struct tables *tables, const uint32_t *tokens)
{
	unsigned first_count, second_count;
	uint64_t first = token_bits(tables, tokens[0], &first_count),
		 second = token_bits(tables, tokens[1], &second_count);
	if (first_count + second_count > MOST_BITS_AT_ONCE) {
		put_bits(writer, first, first_count);
		first = first_count = 0;
	}
	put_bits(writer, first | second << first_count, first_count + second_count);
}

// Four tokens without a distance of their own mostly fit one word.
INLINED bool put_four(struct bit_writer *writer, const struct tables *tables,
		      const uint32_t *tokens)
{
	if ((tokens[0] | tokens[1] | tokens[2] | tokens[3]) >> TOKEN_DISTANCE_SHIFT)
		return false;
	uint64_t a = tables->kinds[tokens[0]], b = tables->kinds[tokens[1]],
		 c = tables->kinds[tokens[2]], d = tables->kinds[tokens[3]];
	uint8_t count = (uint8_t)(a + b + c + d);
	if (count > MOST_BITS_AT_ONCE)
		return false;
	put_bits(writer,
		 a >> 8 | b >> 8 << (uint8_t)a | c >> 8 << (uint8_t)(a + b) |
			 d >> 8 << (uint8_t)(a + b + c),
		 count);
	return true;
}

static void write_tokens(const struct tokens *tokens, const struct tables *tables,
			 struct bit_writer *writer)
{
	struct bit_writer local = *writer; // which no store of bytes can be taken to change
	const uint32_t *token = tokens->items, *end = token + tokens->count;
	for (; tokens->usual_distance && end - token >= 4; token += 4) {
		if (put_four(&local, tables, token))
			continue;
		put_two(&local, tables, token);
		put_two(&local, tables, token + 2);
	}
	for (; end - token >= 2; token += 2)
		put_two(&local, tables, token);
	if (token < end) {
		unsigned count;
		uint64_t bits = token_bits(tables, *token, &count);
		put_bits(&local, bits, count);
	}
	*writer = local;
}

void tokens_store(const uint8_t *bytes, size_t size, bool is_last, struct bit_writer *writer)
{
	do {
		size_t part = min_u64(size, MAX_STORED);
		size -= part;
		put_bits(writer, (uint64_t)(is_last && !size) | BLOCK_STORED << 1, 3);
		put_bits(writer, 0, -writer->count % 8);
		put_bits(writer, part | (part ^ MAX_STORED) << 16, 32);
		writer->to = mempcpy(writer->to, bytes, part);
		bytes += part;
	} while (size > 0);
}

void tokens_write_block(struct tokens *tokens, const uint8_t *bytes, size_t size, bool is_last,
			struct bit_writer *writer)
{
	uint32_t counts[LENGTH_SYMBOLS] = { [END_OF_BLOCK] = 1 };
	memcpy(counts, tokens->kind_counts, 256 * sizeof(*counts));
	for (unsigned rest = 0; rest < 256; rest++)
		if (matches_of(tokens, rest))
			counts[length_symbol(rest)] += matches_of(tokens, rest);
	struct huffman_code lengths, distances;
	huffman_build(counts, LENGTH_SYMBOLS, MAX_CODE_LENGTH, &lengths);
	huffman_build(tokens->distance_counts + 1, DISTANCE_SYMBOLS, MAX_CODE_LENGTH, &distances);
	struct header header;
	struct tables tables;
	uint64_t bits = plan_header(&lengths, &distances, &header) +
			fill_tables(tokens, &lengths, &distances, &tables);
	if (bits / 8 >= size - size / LEAST_GAIN_SHARE) {
		tokens_store(bytes, size, is_last, writer);
	} else {
		write_header(&header, is_last, writer);
		write_tokens(tokens, &tables, writer);
		put_bits(writer, lengths.words[END_OF_BLOCK], lengths.lengths[END_OF_BLOCK]);
	}
	*tokens = (struct tokens){ .items = tokens->items };
}
