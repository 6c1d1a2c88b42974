// Reading and searching small texts, such as the files of /proc.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/containers/buffer.h"

// Replaces the contents of `ret`. Returns 0 or an errno: EFBIG past 64 MiB.
MUST_CHECK int text_read_file(int directory, const char *path, struct buffer *ret);

// What follows `key` and blanks on the first line that starts with that word, or NULL.
const char *text_value(const char *text, const char *key);

// The decimal number after `key`.
bool text_number(const char *text, const char *key, uint64_t *ret);

// The start of the next line, or the final NUL.
const char *text_next_line(const char *line);

static inline bool text_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

// Cuts white space off its end, and gives its start after any.
char *text_trim(char *text);

// Copies into a char array, cutting what does not fit.
#define TEXT_COPY(array, text) text_copy(array, sizeof(array), text)
void text_copy(char *to, size_t size, const char *text);
