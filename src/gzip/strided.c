#include "gzip/strided.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "base/cpu.h"
#include "base/numbers.h"
#include "gzip/tokens.h"

#define HASH_BITS 14
#define HASHED_BYTES 7
#define PATIENCE 48 // after so many bytes without a match, places are passed over
#define PASSED_OVER 6
#define PIECE_SIZE (64 * KIB)
#define LEAST_BLOCK_TOKENS 1500 // fewer do not pay for codes of their own
#define LEAST_RUN_RECORDS 4
#define LEAST_USUAL_RUN (4 * KIB)
#define WORD_BITS 64
#define STEP 16 // bytes that are compared at once

struct strided {
	const uint8_t *bytes;
	struct bit_writer writer;
	size_t block_start;
	struct tokens tokens;
	uint16_t places[1 << HASH_BITS]; // the low bits of the last place with that hash
	uint32_t items[LEAST_BLOCK_TOKENS + PIECE_SIZE + 2 * WORD_BITS];
};

static inline uint64_t load_little(const uint8_t *from)
{
	return le64toh(load_u64(from));
}

static inline uint32_t hash_of(uint64_t word)
{
	return (uint32_t)((word << (64 - 8 * HASHED_BYTES)) * 0x9e3779b97f4a7c15ULL >>
			  (64 - HASH_BITS));
}

static inline void remember(struct strided *strided, const uint8_t *bytes, size_t at)
{
	strided->places[hash_of(load_little(bytes + at))] = (uint16_t)at;
}

// Up to STEP.
static inline size_t equal_length(const uint8_t *at, size_t distance)
{
#ifdef __SSE2__
	__m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)at),
				       _mm_loadu_si128((const __m128i *)(at - distance)));
	return (size_t)__builtin_ctz(~(unsigned)_mm_movemask_epi8(equal));
#else
	uint64_t low = load_little(at) ^ load_little(at - distance),
		 high = load_little(at + 8) ^ load_little(at + 8 - distance);
	return low    ? (size_t)__builtin_ctzll(low) / 8
	       : high ? 8 + (size_t)__builtin_ctzll(high) / 8
		      : STEP;
#endif
}

// The first STEP bytes are known to be equal.
static size_t match_length(const uint8_t *at, size_t distance, size_t longest)
{
	size_t length = STEP;
	for (; length + STEP <= longest; length += STEP) {
		size_t more = equal_length(at + length, distance);
		if (more < STEP)
			return length + more;
	}
	while (length < longest && at[length] == at[length - distance])
		length++;
	return length;
}

static void search(struct strided *strided, size_t at, size_t end)
{
	const uint8_t *bytes = strided->bytes;
	struct tokens *tokens = &strided->tokens;
	uint32_t *to = tokens->items + tokens->count;
	size_t patient_until = at + PATIENCE;
	while (at + STEP + 8 <= end) { // so that 8 bytes can be loaded at the end of any match
		uint64_t word = load_little(bytes + at);
		uint16_t *place = &strided->places[hash_of(word)];
		size_t distance = (uint16_t)(at - *place);
		*place = (uint16_t)at;
		if (load_u32(bytes + at) != load_u32(bytes + at - distance) ||
		    distance - 1 >= MAX_DISTANCE) {
			tokens->kind_counts[ *to++ = bytes[at++]]++;
			if (at > patient_until)
#pragma GCC unroll 6
				for (int i = 0; i < PASSED_OVER; i++)
					tokens->kind_counts[ *to++ = bytes[at++]]++;
			continue;
		}
		size_t length = equal_length(bytes + at, distance);
		if (length == STEP)
			length = match_length(bytes + at, distance,
					      min_u64(end - at - 8, MAX_MATCH));
		uint32_t kind = KIND_MATCH + (uint32_t)length - MIN_MATCH,
			 far = token_of_distance((uint32_t)distance);
		*to++ = kind | far;
		tokens->kind_counts[kind]++;
		tokens->distance_counts[token_distance_kind(far)]++;
		// Of the places inside a match, the second and the last gain most.
		remember(strided, bytes, at + 1);
		remember(strided, bytes, at + length - 1);
		at += length;
		patient_until = at + PATIENCE;
	}
	while (at < end)
		tokens->kind_counts[ *to++ = bytes[at++]]++;
	tokens->count = (size_t)(to - tokens->items);
}

// A bit for each of the next 64 bytes before `end` that equals the one `stride` before it.
INLINED uint64_t equal_bits(const uint8_t *at, const uint8_t *end, size_t stride)
{
	uint64_t bits = 0;
#ifdef __SSE2__
	if (end - at >= WORD_BITS) {
#pragma GCC unroll 4
		for (int i = 0; i < WORD_BITS; i += 16) {
			__m128i equal =
				_mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(at + i)),
					       _mm_loadu_si128((const __m128i *)(at + i - stride)));
			bits |= (uint64_t)_mm_movemask_epi8(equal) << i;
		}
		return bits;
	}
#endif
	ptrdiff_t i = 0;
	for (; i < WORD_BITS && i + 8 <= end - at; i += 8) {
		const uint64_t low = 0x7f7f7f7f7f7f7f7f;
		uint64_t difference = load_little(at + i) ^ load_little(at + i - stride);
		uint64_t zero_bytes = ~(((difference & low) + low) | difference | low);
		bits |= ((zero_bytes >> 7) * 0x0102040810204080 >> 56) << i;
	}
	for (; i < WORD_BITS && i < end - at; i++)
		bits |= (uint64_t)(at[i] == at[i - (ptrdiff_t)stride]) << i;
	return bits;
}

// Goes through a region by words of 64 bytes, with a bit for each byte.
struct scan {
	const uint8_t *from;
	size_t size, stride;
	uint64_t equal, last_triples, last_covered;
};

// The places in the word at `at` where a token has just ended. A match is a run of three or more
// equal bytes.
INLINED uint64_t token_ends(struct scan *scan, size_t at)
{
	const uint8_t *end = scan->from + scan->size;
	uint64_t equal = scan->equal;
	scan->equal = at + WORD_BITS < scan->size
			      ? equal_bits(scan->from + at + WORD_BITS, end, scan->stride)
			      : 0;
	// Every fourth word ends its last match, so that none gets too long.
	bool cuts = at / WORD_BITS % 4 == 3;
	uint64_t joined = cuts ? 0 : scan->equal;
	uint64_t triples = equal & (equal >> 1 | joined << 63) & (equal >> 2 | joined << 62);
	uint64_t covered = triples | triples << 1 | scan->last_triples >> 63 | triples << 2 |
			   scan->last_triples >> 62;
	uint64_t ends = ~(covered & (covered << 1 | scan->last_covered >> 63));
	scan->last_triples = triples;
	scan->last_covered = cuts ? 0 : covered;
	if (scan->size - at < WORD_BITS)
		ends &= ((uint64_t)2 << (scan->size - at)) - 1;
	return at ? ends : ends & ~(uint64_t)1;
}

// Counts them by kind, and gives their end.
static uint32_t *list_tokens(struct scan *scan, uint32_t match, uint32_t *to, uint32_t *counts)
{
	for (size_t at = 0, token_start = 0; at <= scan->size; at += WORD_BITS) {
		for (uint64_t ends = token_ends(scan, at); ends; ends &= ends - 1) {
			size_t token_end = at + (size_t)__builtin_ctzll(ends);
			uint32_t length = (uint32_t)(token_end - token_start),
				 byte = scan->from[token_start];
			// Without a branch, which could not be foreseen.
			*to = byte ^
			      ((byte ^ (match + length - MIN_MATCH)) & -(uint32_t)(length > 1));
			counts[token_kind(*to++)]++;
			token_start = token_end;
		}
	}
	return to;
}

static uint32_t count_literals(const struct tokens *tokens)
{
	uint32_t count = 0;
	for (int byte = 0; byte < KIND_MATCH; byte++)
		count += tokens->kind_counts[byte];
	return count;
}

static void compare(struct strided *strided, size_t start, size_t end, uint32_t stride)
{
	const uint8_t *from = strided->bytes + start;
	struct tokens *tokens = &strided->tokens;
	uint32_t far = token_of_distance(stride), *first = tokens->items + tokens->count;
	if (!tokens->usual_distance && end - start >= LEAST_USUAL_RUN)
		tokens->usual_distance = far;
	uint32_t match = far == tokens->usual_distance ? KIND_USUAL_MATCH : KIND_MATCH | far;
	struct scan scan = { .from = from,
			     .size = end - start,
			     .stride = stride,
			     .equal = equal_bits(from, strided->bytes + end, stride) };
	uint32_t literals_before = count_literals(tokens);
	uint32_t *last = list_tokens(&scan, match, first, tokens->kind_counts);
	tokens->count += (size_t)(last - first);
	tokens->distance_counts[token_distance_kind(far)] +=
		(uint32_t)(last - first) - (count_literals(tokens) - literals_before);
}

static void end_block(struct strided *strided, size_t end, bool is_last)
{
	tokens_write_block(&strided->tokens, strided->bytes + strided->block_start,
			   end - strided->block_start, is_last, &strided->writer);
	strided->block_start = end;
}

// A stride of 0 means a search. Each class gets codes of its own, if it has enough records.
static void add_region(struct strided *strided, size_t at, size_t end, uint32_t stride)
{
	for (size_t left = divide_up(end - at, PIECE_SIZE); left > 0; left--) {
		size_t piece_end = at + (end - at) / left;
		if (strided->tokens.count >= LEAST_BLOCK_TOKENS)
			end_block(strided, at, false);
		if (stride)
			compare(strided, at, piece_end, stride);
		else
			search(strided, at, piece_end);
		at = piece_end;
	}
}

size_t strided_deflate(struct strided *strided, const uint8_t *bytes, size_t start, size_t end,
		       const stride_runs *runs, uint8_t *to)
{
	strided->bytes = bytes + start;
	strided->writer = (struct bit_writer){ .to = to };
	strided->block_start = 0;
	strided->tokens = (struct tokens){ .items = strided->items };
	memset(strided->places, 0, sizeof(strided->places));
	size_t at = 0;
	VECTOR_FOR_EACH (run, runs) {
		// The first record has none before it.
		size_t first = max_u64(subtract_or_zero(run->start, start), at) + run->stride;
		size_t last = subtract_or_zero(min_u64(run->end, end), start);
		if (!run->stride || run->stride > MAX_DISTANCE ||
		    last < first + LEAST_RUN_RECORDS * (size_t)run->stride)
			continue;
		add_region(strided, at, first, 0);
		add_region(strided, first, last, run->stride);
		at = last;
	}
	add_region(strided, at, end - start, 0);
	end_block(strided, end - start, true);
	return (size_t)(strided->writer.to - to) + (strided->writer.count > 0);
}

struct strided *strided_create(void)
{
	return malloc(sizeof(struct strided));
}

size_t strided_bound(size_t size)
{
	// No block but the last is shorter than its least number of tokens.
	return size + 6 * (size / LEAST_BLOCK_TOKENS + size / UINT16_MAX + 2) + sizeof(uint64_t);
}
