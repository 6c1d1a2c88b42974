// From JDK 22 on, each thread dumps into a part of its own: NAME.p0, NAME.p1 and so on. The JVM
// then appends those to NAME, and deletes them one by one. Killed, it leaves some.
#pragma once

#include "base/cancel.h"

#define MAX_PARTS 1024

// If `*file`, which is open as `path`, has parts beside it, closes it and gives a spool with the
// whole records of all. `*ret_count` is the number of parts.
MUST_CHECK struct error *parts_join(const char *path, const struct cancel *cancel, int *file,
				    unsigned *ret_count);

// The length of NAME if `path` is named as a part of it; else 0.
size_t parts_stem_length(const char *path);
