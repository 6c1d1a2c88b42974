// The memory mappings of a process.
#pragma once

#include "os/proc/process.h"

struct mapping {
	uint64_t start, end, file_offset;
	bool readable, writable, executable, shared;
	const char *path; // empty for anonymous memory
};

struct maps {
	VECTOR(struct mapping) all; // in address order
	struct buffer text;	    // holds the paths
};

MUST_CHECK struct error *maps_read(const struct process *process, struct maps *ret);
void maps_deinit(struct maps *maps);

// The first mapping of a library with this file name, even a deleted one; or NULL.
const struct mapping *maps_find_library(const struct maps *maps, const char *file_name);
