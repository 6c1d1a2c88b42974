// The graph's edges backwards. The index takes 4 bytes for each reference that is not null.
#pragma once

#include "analysis/graph/graph.h"

#define NODES_PER_BUCKET 32

struct referrer {
	uint32_t node, slot;
	bool is_strong;
};

typedef VECTOR(struct referrer) referrer_vector;

// The edges are sorted into buckets, each for the targets of a few neighbouring numbers.
struct referrer_index {
	const struct graph *graph; // NULL until it is built
	uint32_t *starts;	   // by bucket, and one more
	uint32_t *edges;
};

// Call referrer_index_deinit in any case.
MUST_CHECK struct error *referrer_index_build(const struct graph *graph,
					      struct referrer_index *ret);
void referrer_index_deinit(struct referrer_index *index);

// Lists the first `limit` fields and elements that refer to `node`, and counts all. Roots are not
// among them. The caller frees `ret`.
MUST_CHECK struct error *referrer_index_find(const struct referrer_index *index, uint32_t node,
					     size_t limit, referrer_vector *ret,
					     uint64_t *ret_count);
