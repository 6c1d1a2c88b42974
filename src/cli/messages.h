// What we say to people.
#pragma once

#include <stdint.h>

#include "base/error.h"

// One line, on standard error or standard output. Control characters are escaped, since names
// come from files and from the target.
void message_line(const char *format, ...) PRINTF_LIKE(1, 2);
void output_line(const char *format, ...) PRINTF_LIKE(1, 2);
void message_error(const struct error *error);

// Short texts by value, for use as arguments.
struct phrase {
	char text[32];
};

struct phrase phrase_count(uint64_t count);
struct phrase phrase_size(uint64_t bytes);
struct phrase phrase_duration(uint64_t nanoseconds);
