// File names with %p, %t and %%.
#pragma once

#include <sys/types.h>
#include <time.h>

#include "base/error.h"

// The time is UTC, as in 20240131T235959Z. The caller frees `*ret`.
MUST_CHECK struct error *output_name_expand(const char *pattern, pid_t pid, time_t time,
					    char **ret);
