// How strongly each object is reachable.
#pragma once

#include "analysis/graph/graph.h"

struct reach {
	const struct graph *graph;
	uint8_t *distances; // from UNREACHABLE, so that zero is that
	u32_vector pending;
	uint64_t steps;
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

// Once the strong objects are set, finds the weaker ones.
MUST_CHECK struct error *reach_follow_referents(struct reach *reach);
