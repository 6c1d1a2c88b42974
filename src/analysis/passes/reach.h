// How strongly each object is reachable.
#pragma once

#include "analysis/graph/graph.h"

struct sized_node {
	uint32_t node;
	uint64_t size;
};

typedef VECTOR(struct sized_node) sized_nodes;

struct reach {
	const struct graph *graph;
	uint8_t *distances; // from UNREACHABLE, so that zero is that
	u32_vector pending;
	uint64_t steps, bytes; // reached so far
};

// All starts as unreachable. Call reach_deinit even after a failure.
MUST_CHECK struct error *reach_init(struct reach *reach, const struct graph *graph);
void reach_deinit(struct reach *reach);

static inline enum strength reach_of(const struct reach *reach, uint32_t node)
{
	return UNREACHABLE - reach->distances[node];
}

static inline void reach_set(struct reach *reach, uint32_t node, enum strength strength)
{
	reach->distances[node] = (uint8_t)(UNREACHABLE - strength);
}

// Gives `strength` to all that is still unreachable and that `node` leads to, by references no
// weaker than that.
MUST_CHECK struct error *reach_spread(struct reach *reach, uint32_t node, enum strength strength);

// Once the strong objects are set, finds the weaker ones. Lists the soft references and the
// finalizers, each with the bytes that it is the first to reach. The caller frees both lists.
MUST_CHECK struct error *reach_follow_referents(struct reach *reach, sized_nodes *ret_soft,
						sized_nodes *ret_final);
