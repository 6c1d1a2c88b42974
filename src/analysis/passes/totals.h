// Sums over the whole heap: by class, by reachability and by kind of root.
#pragma once

#include "analysis/passes/dominators.h"

struct amount {
	uint64_t count, size;
};

struct class_total {
	uint32_t class;
	struct amount shallow;
	uint64_t retained; // by the instances that no other of them dominates
};

typedef VECTOR(struct class_total) class_totals;

// The classes with instances, by shallow size. The caller frees `ret`.
MUST_CHECK struct error *totals_by_class(const struct graph *graph, const struct tree *tree,
					 class_totals *ret);
void class_totals_sort(class_totals *totals);

MUST_CHECK struct error *totals_by_strength(const struct graph *graph, const struct tree *tree,
					    struct amount ret[static STRENGTH_COUNT]);

// How many roots there are, and what their objects retain. An object counts for its first kind.
MUST_CHECK struct error *totals_by_root(const struct graph *graph, const struct tree *tree,
					struct amount ret[static ROOT_KIND_COUNT]);
