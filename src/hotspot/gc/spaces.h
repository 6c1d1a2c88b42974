// Which parts of the heap the collector has handed out.
#pragma once

#include "base/range.h"
#include "hotspot/vm/vm.h"

#define MAX_REGIONS (16 * MIB)

struct spaces {
	range_vector used; // ordered; objects lie nowhere else
	uint64_t free;	   // what can be allocated without a collection that frees something
};

// Call spaces_deinit even after a failure.
void spaces_read(struct reader *reader, const struct heap *heap, struct spaces *ret);
void spaces_deinit(struct spaces *spaces);

// For the collectors. The range may be empty.
void spaces_add(struct reader *reader, struct address_range used, struct spaces *to);

// The unused ends of the threads' allocation buffers, which count as used but hold stale bytes.
void spaces_list_buffer_ends(struct reader *reader, range_vector *to);

// Of the live JVM: whether even a small allocation might fail. True if that cannot be read.
bool spaces_nearly_full(const struct vm *vm);
