// The few objects, or groups of like objects, in which the memory piles up. No two overlap.
#pragma once

#include "analysis/passes/totals.h"

#define SUSPECT_CONTENTS 3

// A reference without which an object would be freed. Its referrer is 0 if none is known.
struct cut {
	uint32_t referrer, slot;
};

struct suspect {
	uint32_t node;	 // of a group, its largest member, unless `is_typical`
	bool is_typical; // the largest is unlike the rest and hardly counts, so it is another
	uint32_t top;	 // the first object that all ways to that pass, or that itself
	struct cut cut;	 // see cuts.h
	uint32_t count;
	struct amount retained;
	struct class_total contents[SUSPECT_CONTENTS]; // what it retains most of; counts may be 0
};

typedef VECTOR(struct suspect) suspect_vector;

// The largest first. The caller frees `ret`.
MUST_CHECK struct error *suspects_find(const struct graph *graph, const struct tree *tree,
				       size_t limit, suspect_vector *ret);
