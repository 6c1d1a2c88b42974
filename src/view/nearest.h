// Finds the names that are nearest to a misspelt one.
#pragma once

#include "base/containers/buffer.h"

#define NEAREST_COUNT 3
#define NEAREST_LENGTH 256

// Set `wanted`, and zero the rest.
struct nearest {
	const char *wanted;
	size_t count;
	struct near_name {
		char name[NEAREST_LENGTH];
		unsigned distance;
	} found[NEAREST_COUNT];
};

// `name` is suggested if `likeness`, which may be a part of it, is near.
void nearest_offer(struct nearest *nearest, const char *name, const char *likeness);

// Gives `error` the remedy "did you mean ...?" if any was found, and returns it.
MUST_CHECK struct error *nearest_suggest(const struct nearest *nearest, struct error *error);
