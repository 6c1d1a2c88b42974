// Sums over the whole heap: by class, by reachability and by kind of root.
#pragma once

#include "analysis/passes/dominators.h"
#include "analysis/passes/reach.h"

struct amount {
	uint64_t count, size;
};

static inline void amount_add(struct amount *amount, uint64_t size)
{
	amount->count++;
	amount->size += size;
}

static inline void amount_merge(struct amount *amount, struct amount more)
{
	amount->count += more.count;
	amount->size += more.size;
}

struct class_total {
	uint32_t class;
	struct amount shallow;
	uint64_t retained;	// by the instances that no other of them dominates
	uint64_t not_strong;	// of the shallow size
	enum strength weakness; // of most of that
};

typedef VECTOR(struct class_total) class_totals;

struct strengths {
	struct amount amounts[STRENGTH_COUNT];
	sized_nodes soft_references, finalizers; // with what each holds
};

// The classes with instances, by shallow size. The caller frees all lists.
MUST_CHECK struct error *totals_by_class(const struct graph *graph, const struct tree *tree,
					 class_totals *ret, struct strengths *ret_strengths);

// An empty total for each class, at its index; and, once they are filled, those in use by size.
MUST_CHECK struct error *class_totals_init(const struct graph *graph, class_totals *ret);
void class_totals_finish(class_totals *totals);

// Adds what `places`, which are in order, retain to totals that are not finished.
void totals_add_retained(const struct graph *graph, const struct tree *tree, const uint32_t *places,
			 size_t count, class_totals *totals);

// How many roots there are, and what their objects retain. An object counts for its first kind.
MUST_CHECK struct error *totals_by_root(const struct graph *graph, const struct tree *tree,
					struct amount ret[static ROOT_KIND_COUNT]);
