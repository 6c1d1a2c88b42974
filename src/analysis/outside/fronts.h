// The address of native memory is often in a helper that a cleaner keeps alive. The helper's front
// is the object that the program knows, and whose collection would free the memory.
#pragma once

#include "analysis/passes/dominators.h"
#include "analysis/passes/reach.h"

struct front {
	uint32_t node, group;
	uint64_t resident;
	bool is_garbage;
};

typedef VECTOR(struct front) front_vector;

// Of all owners that the dump notes, by group and node. An owner that has none is its own. The
// caller frees `ret`.
MUST_CHECK struct error *fronts_find(const struct tree *tree, front_vector *ret);
