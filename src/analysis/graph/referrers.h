// The graph keeps no edges backwards, so these are found by looking at all.
#pragma once

#include "analysis/graph/graph.h"

struct referrer {
	uint32_t node, slot;
	bool is_strong;
};

typedef VECTOR(struct referrer) referrer_vector;

// Lists the first `limit` fields and elements that refer to `node`, and counts all. Roots are not
// among them. The caller frees `ret`.
MUST_CHECK struct error *referrers_find(const struct graph *graph, uint32_t node, size_t limit,
					referrer_vector *ret, uint64_t *ret_count);
