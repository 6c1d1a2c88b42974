#include "unit.h"

#include "base/clock.h"
#include "watch/memory_growth.h"

#define LOOK (25 * MILLISECOND)

// 1 MiB at each look, up to `peak`. Gives the time of the last look.
static uint64_t creep(struct memory_growth *growth, uint64_t peak)
{
	uint64_t now = SECOND;
	for (uint64_t used = 300 * MIB; used <= peak; used += MIB)
		memory_growth_follow(growth, now += LOOK, used);
	return now;
}

TEST(steady_growth_goes_on_between_measurements)
{
	for (uint64_t peak = 390 * MIB; peak <= 400 * MIB; peak += MIB) {
		struct memory_growth growth = { 0 };
		creep(&growth, peak);
		assert_int_equal((uint64_t)growth.pace, 40 * MIB);
		assert_true(memory_growth_goes_on(&growth, peak));
	}
}

// The peaks put the kill at each look between two measurements.
TEST(the_memory_of_a_killed_process_does_not_grow)
{
	for (uint64_t peak = 390 * MIB; peak <= 400 * MIB; peak += MIB) {
		struct memory_growth growth = { 0 };
		uint64_t now = creep(&growth, peak);
		for (uint64_t used = 334 * MIB; used > 20 * MIB; used -= 20 * MIB) {
			memory_growth_follow(&growth, now += LOOK, used);
			assert_false(memory_growth_goes_on(&growth, used));
		}
	}
}

TEST(the_first_look_gives_no_pace)
{
	struct memory_growth growth = { 0 };
	memory_growth_follow(&growth, SECOND, 300 * MIB);
	assert_false(memory_growth_goes_on(&growth, 300 * MIB));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(steady_growth_goes_on_between_measurements),
		cmocka_unit_test(the_memory_of_a_killed_process_does_not_grow),
		cmocka_unit_test(the_first_look_gives_no_pace),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
