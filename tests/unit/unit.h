// cmocka, with the headers that it needs first.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/numbers.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline void assert_succeeds(struct error *error)
{
	if (error)
		fail_msg("%s", error->cause);
}

static inline void assert_fails(struct error *error)
{
	assert_non_null(error);
	error_free(error);
}

// SplitMix64: the same numbers on every machine.
static inline uint64_t next_random(uint64_t *seed)
{
	uint64_t mixed = *seed += 0x9e3779b97f4a7c15ULL;
	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebULL;
	return mixed ^ mixed >> 31;
}
