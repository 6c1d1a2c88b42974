// The dominator tree of the strongly reachable objects, laid out in preorder: what an object
// retains is the run of places from its own to its end. Place 0 stands for all roots together.
#pragma once

#include "analysis/graph/graph.h"

struct tree {
	const struct graph *graph; // NULL until it is built
	uint32_t count;
	uint32_t *nodes;	    // by place
	uint32_t *places;	    // by node; 0 if it is not strongly reachable
	struct packed spans;	    // by place, the length of its run
	struct packed classes;	    // by place, since to ask the graph in this order is slow
	struct packed bytes_before; // by place, and one more
};

// Call tree_deinit even after a failure.
MUST_CHECK struct error *tree_build(const struct graph *graph, struct tree *ret);
void tree_deinit(struct tree *tree);

static inline uint32_t tree_end(const struct tree *tree, uint32_t place)
{
	return place + (uint32_t)packed_get(&tree->spans, place);
}

// Whether `inner` is `place` itself, or one that it dominates.
static inline bool tree_contains(const struct tree *tree, uint32_t place, uint32_t inner)
{
	return inner >= place && inner < tree_end(tree, place);
}

static inline uint64_t tree_bytes(const struct tree *tree, uint32_t start, uint32_t end)
{
	return packed_get(&tree->bytes_before, end) - packed_get(&tree->bytes_before, start);
}

static inline uint64_t tree_retained(const struct tree *tree, uint32_t place)
{
	return tree_bytes(tree, place, tree_end(tree, place));
}

// 0 if it is null or not strongly reachable.
static inline uint64_t tree_retained_by(const struct tree *tree, uint32_t node)
{
	return tree->places[node] ? tree_retained(tree, tree->places[node]) : 0;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name being declared.
#define TREE_FOR_EACH_CHILD(child, tree, place) \
	for (uint32_t child = (place) + 1, child##_end = tree_end(tree, place); \
	     child < child##_end; child = tree_end(tree, child))
// NOLINTEND(bugprone-macro-parentheses)
