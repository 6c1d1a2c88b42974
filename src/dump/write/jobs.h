// Cuts the file into jobs of about one gzip block each, in address order.
#pragma once

#include "base/range.h"
#include "dump/mark/marks.h"

enum job_kind {
	JOB_PRELUDE,
	JOB_OBJECTS,
	JOB_ARRAY,
	JOB_END
};

struct job {
	enum job_kind kind;
	uint64_t start, end; // offsets in the prelude, addresses where objects start, or indexes
	const struct large_array *array;
	uint64_t needed_from; // no later job reads the heap below this address
};

struct job_list {
	VECTOR(struct job) jobs;
	range_vector unused; // long runs of the heap that no job reads
	uint64_t size;	     // of the file, roughly
	uint64_t cut_arrays; // too long for the format
};

// Call job_list_deinit even after a failure.
MUST_CHECK struct error *job_list_build(const struct marks *marks, size_t prelude_size,
					struct job_list *ret);
void job_list_deinit(struct job_list *job_list);
