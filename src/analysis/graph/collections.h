// What we know of the JDK's collections.
#pragma once

#include "analysis/graph/values.h"

void collections_set_roles(struct graph *graph);

// The collection that does the work of a set or a wrapper; or `node` itself.
uint32_t collection_inside(const struct graph *graph, uint32_t node);

// Set `rereading.graph`, and zero the rest.
struct sizing {
	struct rereading rereading;
	uint64_t steps; // all collections together get one for each edge of the graph
};

// The number of its elements. False if it is no collection that we know.
bool collection_size(struct sizing *sizing, uint32_t node, uint64_t *ret);
