// Writes the allocation stacks of tracked objects.
#pragma once

#include "dump/mark/marks.h"
#include "dump/tracked.h"

// Sets the objects' addresses.
MUST_CHECK struct error *allocation_traces_locate(struct image *image, const struct marks *marks,
						  struct tracked *tracked);

// The first numbers that the rest of the file leaves free.
struct free_numbers {
	uint64_t frame;
	uint32_t trace;
};

// Appends frames and traces, adds their names to the image's, and fills `image->trace_by_address`.
MUST_CHECK struct error *allocation_traces_put(struct image *image, const struct marks *marks,
					       struct free_numbers first, struct buffer *to);
