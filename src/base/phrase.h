// Short texts by value, for use as arguments.
#pragma once

#include <stdint.h>

struct phrase {
	char text[32];
};

// "s" unless `count` is 1.
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

struct phrase phrase_count(uint64_t count);
struct phrase phrase_size(uint64_t bytes);
struct phrase phrase_duration(uint64_t nanoseconds);
struct phrase phrase_share(uint64_t part, uint64_t whole);
struct phrase phrase_address(uint64_t address);

// With its sign, unless it is 0.
struct phrase phrase_change(int64_t change, struct phrase (*put)(uint64_t));
