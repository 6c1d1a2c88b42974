// The dominator tree of the strongly reachable objects, laid out in preorder: what an object
// retains is the run of places from its own to its end. Place 0 stands for all roots together.
#pragma once

#include "analysis/graph/graph.h"

struct tree {
	uint32_t count;
	uint32_t *nodes, *ends; // by place
	uint64_t *bytes_before; // by place, and one more
	uint32_t *places;	// by node; 0 if it is not strongly reachable
};

// Call tree_deinit even after a failure.
MUST_CHECK struct error *tree_build(const struct graph *graph, struct tree *ret);
void tree_deinit(struct tree *tree);

static inline uint64_t tree_retained(const struct tree *tree, uint32_t place)
{
	return tree->bytes_before[tree->ends[place]] - tree->bytes_before[place];
}

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name being declared.
#define TREE_FOR_EACH_CHILD(child, tree, place) \
	for (uint32_t child = (place) + 1; child < (tree)->ends[place]; child = (tree)->ends[child])
// NOLINTEND(bugprone-macro-parentheses)
