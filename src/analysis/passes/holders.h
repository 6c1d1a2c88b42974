// Groups objects by the shape of the way to them.
#pragma once

#include "analysis/passes/reach.h"
#include "analysis/passes/ways.h"

struct holder {
	uint32_t node; // its largest member
	uint64_t largest, count, size;
};

typedef VECTOR(struct holder) holder_vector;

// The largest first. Members that the search has not reached are left out. The caller frees `ret`.
MUST_CHECK struct error *holders_find(struct ways *ways, const sized_nodes *members,
				      holder_vector *ret);
