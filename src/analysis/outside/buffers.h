// The memory outside the heap that byte buffers stand for, with each allocation counted once.
#pragma once

#include "analysis/graph/values.h"
#include "analysis/passes/reach.h"
#include "analysis/passes/totals.h"

struct buffer_census {
	struct amount direct, mapped;
	uint64_t not_strong; // of those bytes, so a collection may free them
	// Netty's pools, which are part of `direct`.
	uint64_t pooled, handed_out, in_reachable_buffers;
	sized_nodes members; // the allocations; for a pool, the buffers that it has handed out
};

// The caller frees `ret->members`.
MUST_CHECK struct error *buffers_count(struct value_reader *values, const struct tree *tree,
				       struct buffer_census *ret);
