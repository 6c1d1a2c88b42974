// One order of holders for two heaps, so that an object with several counts for the same in both.
//
// Objects have no identity across dumps, but a holder that only gained or lost a reference to
// another's object gives itself away: both what it holds and what it shares have changed. The
// owner's share changes too, but not what it holds. So the steadiest holder comes first.
#pragma once

#include "diff/holdings.h"

// What a holder refers to, with all that goes with that.
struct stake {
	uint64_t alone[SIDE_COUNT], shared[SIDE_COUNT];
	uint32_t last_node; // that was added, so that none is added twice
};

// Set `owners.texts`, and zero the rest.
struct precedence {
	struct owners owners;
	VECTOR(struct shape_stake {
		struct stake stake;
		uint64_t first; // how much of what it shares a plain search gives it, in both heaps
		uint32_t field; // the last static or field outside the JDK, or else the root
		enum root_kind root;
	})
	by_shape;
	VECTOR(struct stake) by_field; // whatever the way to it
	struct index_map field_indexes;
	bool is_surveyed[SIDE_COUNT];
};

// Takes in the holders of the viewer's graph.
void precedence_survey(struct precedence *precedence, enum side side, struct viewer *viewer);

// Finds the ways to all of the viewer's graph, once the other side is surveyed, and the nodes
// that have several holders. Deinit both in any case.
void precedence_search(struct precedence *precedence, enum side side, struct viewer *viewer,
		       struct ways *ret, struct bitmap *ret_shared);
void precedence_deinit(struct precedence *precedence);
