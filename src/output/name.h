// File names with %p, %t and %%.
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/error.h"

// The time is UTC, as in 20240131T235959Z. The caller frees `*ret`.
MUST_CHECK struct error *output_name_expand(const char *pattern, pid_t pid, time_t time,
					    char **ret);

// The directory of `path`. The caller frees it; NULL when memory is short.
char *output_name_directory(const char *path);

// Creates the directories that lead to `path`.
MUST_CHECK struct error *output_name_make_directories(const char *path);
