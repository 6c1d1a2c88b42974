// The user's directory of indexes. An index is the files whose names begin with the same stem.
#pragma once

#include <limits.h>

#include "base/cancel.h"
#include "base/numbers.h"

#define STEM_LENGTH 16

struct index_usage {
	uint64_t count, size;
};

// Gives its path also with an error. Without `creates`, one that does not exist yet is -1 and no
// error.
MUST_CHECK struct error *index_directory_open(bool creates, char path[static PATH_MAX], int *ret);

// Hold the lock for all that changes the directory. It lasts until that is closed.
MUST_CHECK struct error *index_directory_lock(int directory, const struct cancel *cancel);

// For `size` more bytes of the index `stem`. Those that were not used for the longest time go.
MUST_CHECK struct error *index_directory_make_room(int directory, const char *stem, uint64_t size,
						   uint64_t limit);

MUST_CHECK struct error *index_directory_measure(int directory, struct index_usage *ret);
MUST_CHECK struct error *index_directory_clear(int directory);
