// The ways from the roots to objects, folded to a length that can be read.
#pragma once

#include "analysis/passes/ways.h"

#define MAX_CHAIN_STEPS 64
#define MAX_FOLD_PERIOD 4

// A fold is a run of `period` steps that repeats; its referrers and nodes are the last round's.
struct chain_step {
	uint32_t referrer, slot, node;
	uint32_t repeats;
	uint32_t period;  // on the first step of a fold or of none; 0 on a fold's others
	uint32_t omitted; // so many are left out before it
};

struct chain {
	const struct heap_root *root; // NULL if the object is not strongly reachable
	uint32_t length;	      // before folding
	uint32_t omitted;	      // in all
	uint32_t last_gap;	      // the index of the last step that has some left out before it
	uint32_t step_count;
	struct chain_step steps[MAX_CHAIN_STEPS];
};

// Fills one chain for each target, in linear time however much they share. A target may be 0.
MUST_CHECK struct error *chains_find(const struct ways *ways, const uint32_t *targets, size_t count,
				     struct chain *ret);
