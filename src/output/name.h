// File names with %p, %t and %%.
#pragma once

#include <limits.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>

#include "base/error.h"

// The time is UTC, as in 20240131T235959Z. The caller frees `*ret`.
MUST_CHECK struct error *output_name_expand(const char *pattern, pid_t pid, time_t time,
					    char **ret);

struct name_wish {
	const char *pattern;
	pid_t pid;
	bool may_replace;
	bool (*is_promised)(const void *context, const char *path); // to another dump
	const void *context;
};

// A name for now. If that is taken, it gets the pid added, and then a number. Creates its
// directories.
MUST_CHECK struct error *output_name_choose(const struct name_wish *wish,
					    char ret[static PATH_MAX]);

// The size of the files that have a name from this pattern, with or without such additions.
// `except` is left out, and may be NULL.
uint64_t output_name_total(const char *pattern, const char *except);

// The directory of `path`. The caller frees it; NULL when memory is short.
char *output_name_directory(const char *path);

// Creates the directories that lead to `path`.
MUST_CHECK struct error *output_name_make_directories(const char *path);
