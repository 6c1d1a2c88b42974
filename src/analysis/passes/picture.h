// The dominator tree, reduced to what a picture can show. A cell is a large object, or the
// objects of one class under the cell above; a list's nodes all fall into its head's cell.
#pragma once

#include "analysis/passes/dominators.h"

#define MAX_CELL_DEPTH 24

struct cell {
	uint32_t depth;
	uint32_t node; // its largest object; 0 for the whole heap
	uint32_t count;
	uint64_t retained;
};

typedef VECTOR(struct cell) cell_vector;

// In preorder, the larger siblings first. The caller frees `ret`.
MUST_CHECK struct error *picture_build(const struct graph *graph, const struct tree *tree,
				       cell_vector *ret);
