// Our deflate encoder against zlib's inflate. ROUNDS in the environment asks for a longer run.
#include "unit.h"

#include <zlib.h>

#include "gzip/huffman.h"
#include "gzip/member.h"

static uint64_t below(uint64_t *seed, uint64_t limit)
{
	return next_random(seed) % limit;
}

// Small numbers are as likely as large ones.
static uint64_t of_any_scale(uint64_t *seed, unsigned bits)
{
	return below(seed, (uint64_t)1 << below(seed, bits + 1));
}

// Records that differ from the one before in some bytes, which are even or very uneven.
static void add_records(struct plain *plain, uint64_t *seed)
{
	size_t start = plain->bytes.size, stride = 1 + of_any_scale(seed, 16),
	       size = of_any_scale(seed, 18);
	uint64_t rarity = 1 + of_any_scale(seed, 10), even = below(seed, 2);
	uint8_t *bytes = buffer_extend(&plain->bytes, size);
	for (size_t i = 0; i < size; i++) {
		uint64_t random = next_random(seed);
		uint8_t fresh =
			(uint8_t)(even ? random : (uint64_t)__builtin_ctzll(random | 1ULL << 40));
		bytes[i] = i < stride || (random >> 41) % rarity == 0 ? fresh : bytes[i - stride];
	}
	uint64_t hint = below(seed, 4);
	if (hint)
		assert_succeeds(VECTOR_PUSH(
			&plain->runs,
			(struct stride_run){
				start, start + size,
				(uint32_t)(hint == 1 ? of_any_scale(seed, 17) : stride) }));
}

static void assert_inflates_to(const uint8_t *packed, size_t packed_size, const uint8_t *bytes,
			       size_t size)
{
	uint8_t *back = malloc(size + 1);
	z_stream stream = { (uint8_t *)packed, (uInt)packed_size, .next_out = back,
			    .avail_out = (uInt)size + 1 };
	assert_int_equal(inflateInit2(&stream, -MAX_WBITS), Z_OK);
	assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
	assert_int_equal(stream.total_in, packed_size);
	assert_int_equal(stream.total_out, size);
	assert_true(memcmp(back, bytes, size) == 0);
	inflateEnd(&stream);
	free(back);
}

TEST(any_bytes_with_any_hints_come_back)
{
	const char *asked = getenv("ROUNDS");
	struct strided *strided = strided_create();
	for (uint64_t round = 0; round < (asked ? strtoull(asked, NULL, 10) : 1500); round++) {
		uint64_t seed = round;
		struct plain plain = { 0 };
		for (uint64_t left = 1 + of_any_scale(&seed, 4); left > 0; left--)
			add_records(&plain, &seed);
		size_t start = below(&seed, 2) ? below(&seed, plain.bytes.size + 1) : 0;
		size_t end = plain.bytes.size -
			     (below(&seed, 2) ? below(&seed, plain.bytes.size - start + 1) : 0);
		// Of their exact sizes, so that a sanitizer sees any step beyond.
		uint8_t *bytes = malloc(max_u64(end, 1)),
			*packed = malloc(strided_bound(end - start));
		memcpy(bytes, plain.bytes.bytes, end);
		size_t size = strided_deflate(strided, bytes, start, end, &plain.runs, packed);
		assert_true(size <= strided_bound(end - start));
		assert_inflates_to(packed, size, bytes + start, end - start);
		free(packed);
		free(bytes);
		plain_deinit(&plain);
	}
	free(strided);
}

TEST(codes_are_complete_and_short_enough)
{
	for (uint64_t seed = 0, round = 0; round < 20000; round++) {
		unsigned longest = round % 2 ? 7 : MAX_CODE_LENGTH, count = round % 2 ? 19 : 286;
		uint32_t counts[MAX_SYMBOLS] = { 0 }, room = 0;
		// Fibonacci's numbers make the deepest tree.
		for (uint32_t i = 0, a = 1, b = 1; i < below(&seed, 100) && i < 28;
		     i++, b += a, a = b - a)
			counts[below(&seed, count)] =
				round % 4 < 2 ? a : (uint32_t)of_any_scale(&seed, 16);
		struct huffman_code code;
		huffman_build(counts, count, longest, &code);
		for (unsigned symbol = 0; symbol < count; symbol++) {
			assert_in_range(code.lengths[symbol], counts[symbol] > 0, longest);
			room += code.lengths[symbol] ? 1U << (longest - code.lengths[symbol]) : 0;
		}
		assert_int_equal(room, 1U << longest);
	}
}

static size_t packed_size_with_period(size_t period)
{
	struct packer packer;
	struct plain plain = { 0 };
	struct buffer packed = { 0 };
	uint64_t seed = 1;
	uint8_t *bytes = buffer_extend(&plain.bytes, GZIP_BLOCK_SIZE);
	for (size_t i = 0; i < GZIP_BLOCK_SIZE; i++)
		bytes[i] = i < period ? (uint8_t)next_random(&seed) : bytes[i - period];
	struct packed_sizes sizes = { 0 };
	assert_succeeds(packer_init(&packer, 6, &sizes));
	assert_succeeds(gzip_append_members(&packer, &plain, false, &packed));
	size_t size = packed.size;
	assert_inflates_to(packed.bytes + 10, size - 18, bytes, GZIP_BLOCK_SIZE);
	packer_deinit(&packer);
	plain_deinit(&plain);
	buffer_deinit(&packed);
	return size;
}

TEST(random_bytes_are_stored_unless_they_repeat)
{
	assert_in_range(packed_size_with_period(GZIP_BLOCK_SIZE), GZIP_BLOCK_SIZE,
			GZIP_BLOCK_SIZE + 128);
	assert_true(packed_size_with_period(30000) < GZIP_BLOCK_SIZE / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_bytes_with_any_hints_come_back),
		cmocka_unit_test(codes_are_complete_and_short_enough),
		cmocka_unit_test(random_bytes_are_stored_unless_they_repeat),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
