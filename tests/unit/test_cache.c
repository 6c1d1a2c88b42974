#include "unit.h"

#include "os/memory/cache.h"

// Readable but for one page, and with edges inside windows.
#define START (5 * CACHE_PAGE_SIZE)
#define HOLE (100 * CACHE_PAGE_SIZE)
#define END (700 * CACHE_PAGE_SIZE)

static bool is_readable(uint64_t address)
{
	return address >= START && address < END && align_down(address, CACHE_PAGE_SIZE) != HOLE;
}

static uint8_t byte_at(uint64_t address)
{
	return (uint8_t)(address * 2654435761U >> 13);
}

static ssize_t read_pattern(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	(void)memory;
	size_t done = 0;
	for (; done < size && is_readable(address + done); done++)
		((uint8_t *)to)[done] = byte_at(address + done);
	return (ssize_t)done;
}

TEST(a_view_is_right_or_fails)
{
	struct memory memory = { .read = read_pattern };
	struct cache cache;
	assert_succeeds(cache_init(&cache, &memory, 8 * CACHE_WINDOW_SIZE));
	uint64_t seed = 1;
	for (int i = 0; i < 3000; i++) {
		uint64_t address = next_random(&seed) % (END + CACHE_WINDOW_SIZE);
		size_t size = 1 + next_random(&seed) % (i % 50 ? 300 : 3 * CACHE_WINDOW_SIZE);
		const uint8_t *view = cache_view(&cache, address, size);
		bool readable = true, same = true;
		for (size_t at = 0; at < size; at++) {
			readable &= is_readable(address + at);
			same &= !view || view[at] == byte_at(address + at);
		}
		assert_true(same);
		assert_int_equal(view != NULL, readable);
		if (!view)
			assert_fails(cache_take_error(&cache));
	}
	cache_deinit(&cache);
}

TEST(a_glimpse_shows_what_is_loaded_and_nothing_stale)
{
	struct memory memory = { .read = read_pattern };
	struct cache cache;
	assert_succeeds(cache_init(&cache, &memory, 2 * CACHE_WINDOW_SIZE));
	uint64_t seed = 1, earlier = START;
	for (int i = 0; i < 3000; i++) {
		uint64_t address = START + next_random(&seed) % (HOLE - START);
		assert_non_null(cache_view(&cache, address, 1));
		size_t size;
		for (int k = 0; k < 2; k++) {
			uint64_t from = k ? address : earlier;
			const uint8_t *bytes = cache_glimpse(&cache, from, &size);
			for (size_t at = size; at > 0; at = subtract_or_zero(at, 1000))
				assert_int_equal(bytes[at - 1], byte_at(from + at - 1));
		}
		assert_true(size > 0);
		earlier = address;
	}
	cache_deinit(&cache);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_view_is_right_or_fails),
		cmocka_unit_test(a_glimpse_shows_what_is_loaded_and_nothing_stale)
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
