// The colours of the plain references in stacks and in code, under generational ZGC. It mends a
// stack lazily, from the newest frame down, and notes how far it has come in a watermark.
#pragma once

#include "hotspot/code/code.h"

#define MAX_OLDER_COLOURS 3

// All is NO_COLOUR under other collectors.
struct stack_colours {
	uint64_t newest;       // of the thread's own fields and handles, too
	uint64_t newest_limit; // the highest sp that has it; 0 for all
	unsigned older_count;
	struct {
		uint64_t colour, limit;
	} older[MAX_OLDER_COLOURS]; // the oldest first
};

// The offset of the thread's field that leads to its watermark.
uint64_t colours_find_watermark(struct reader *reader);

// Whether some stack is being mended at this moment.
bool colours_are_changing(struct reader *reader);

struct stack_colours colours_of_stack(struct reader *reader, uint64_t thread);
uint64_t colours_of_frame(struct reader *reader, const struct stack_colours *colours, uint64_t sp);
uint64_t colours_of_code(struct reader *reader, const struct blob *blob);

// `stack_end` is where the chunk's frames end.
uint64_t colours_of_chunk(struct reader *reader, uint64_t stack_end);
