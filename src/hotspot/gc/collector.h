// What we need to know of a garbage collector.
#pragma once

#include "hotspot/vm/reader.h"

struct heap;
struct spaces;

struct collector {
	const char *name;
	bool shares_heap; // with a fork, since that is a file's memory
	void (*read_spaces)(struct reader *reader, const struct heap *heap, struct spaces *to);

	// The rest is for those that move objects while the application runs. Each may be NULL.

	// Completes "... cannot be read from outside", or gives NULL if it can.
	const char *(*find_obstacle)(struct reader *reader);
	void (*read_bounds)(struct reader *reader, struct heap *to);
	void (*read_moves)(struct reader *reader, const struct heap *heap, struct moves *to);

	// Whether it has found objects dead, but not yet cleared the weak references to them.
	bool (*is_clearing)(struct reader *reader);

	// Whether one of its threads has half changed something. With this, all of them are
	// stopped.
	bool (*is_torn)(struct reader *reader, const struct heap *heap);
};
