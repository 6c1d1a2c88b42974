// Stores each distinct text once and numbers it from 1. A zeroed table is empty.
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/index_map.h"
#include "base/containers/vector.h"

struct name {
	char *text; // ends in NUL, and stays where it is
	uint32_t length;
};

struct names {
	VECTOR(struct name) all;
	struct index_map by_hash;
};

// FNV-1a.
uint64_t hash_bytes(const uint8_t *bytes, size_t length);

MUST_CHECK struct error *names_intern(struct names *names, const void *text, size_t length,
				      uint32_t *ret);

// Gives a text the next number, but it will not be found when it is interned.
MUST_CHECK struct error *names_append(struct names *names, const void *text, size_t length);

// Interns and frees `text`, and gives the copy.
MUST_CHECK struct error *names_keep(struct names *names, struct buffer *text, const char **ret);

// Interns `text`, which is in the JVM's modified UTF-8, as UTF-8.
MUST_CHECK struct error *names_intern_java(struct names *names, const char *text, size_t length,
					   uint32_t *ret);

// Number 0 is the empty text.
static inline const char *names_text(const struct names *names, uint32_t number)
{
	return number ? names->all.items[number - 1].text : "";
}

void names_deinit(struct names *names);
