// The directories whose dumps are served. Nothing outside them is opened.
#pragma once

#include <limits.h>

#include "base/cancel.h"
#include "base/containers/buffer.h"
#include "base/containers/vector.h"

struct shelf {
	VECTOR(char *) directories; // without links
};

// `directories` end with NULL. Call shelf_close in any case.
MUST_CHECK struct error *shelf_open(char *const *directories, struct shelf *ret);
void shelf_close(struct shelf *shelf);

// A line for each file whose name is that of a dump.
MUST_CHECK struct error *shelf_list(const struct shelf *shelf, const struct cancel *cancel,
				    struct buffer *to);

// `name` is absolute, or relative to one of the directories.
MUST_CHECK struct error *shelf_find(const struct shelf *shelf, const char *name,
				    char ret[static PATH_MAX]);
