// The file in memory that ZGC keeps its heap in, and where the JVM maps it.
#pragma once

#include "hotspot/gc/heap.h"
#include "hotspot/gc/zgc.h"

#define MAX_VIEWS 4 // before it had generations, it mapped each granule three times

struct backing_run {
	uint64_t view;	     // the address of offset 0
	uint64_t start, end; // offsets in the heap
	uint64_t file_offset;
};

typedef VECTOR(struct backing_run) backing_runs;

// For reading. -1 under other collectors, and for a heap in hugetlbfs or under AllocateHeapAt.
int backing_open(const struct process *jvm);

// The memory that it takes, and the addresses that map it; both 0 without such a file.
uint64_t backing_size(const struct process *jvm);
uint64_t backing_mapped_size(const struct process *jvm);

// As they are in `process`, which has the JVM's memory. Replaces the contents of `ret`.
MUST_CHECK struct error *backing_list_runs(const struct heap *heap, const struct process *process,
					   backing_runs *ret);
