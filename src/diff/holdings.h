// The objects of two heaps, added up by the shape of the way to them and by class.
#pragma once

#include "view/owners.h"

enum side {
	OLD_SIDE,
	NEW_SIDE,
	SIDE_COUNT
};

// Of one shape.
struct holding {
	struct amount own[SIDE_COUNT];
	struct amount amounts[SIDE_COUNT]; // with those of the shapes that count for it
	// A checksum of the classes of the shared objects that the last step leads to; 0 for none.
	uint64_t entrants[SIDE_COUNT];
	uint32_t example; // a node of the new heap that the last step leads to; or 0
	uint32_t holder;  // the shape that it counts for, once they are merged
};

// The objects of one class that have one shape; or, for shape 0, any.
struct class_holding {
	uint32_t shape, class; // the latter is a name in the owners' texts
	struct amount amounts[SIDE_COUNT];
};

struct holdings {
	struct owners owners;
	struct amount all[SIDE_COUNT];
	VECTOR(struct holding) by_shape;
	VECTOR(struct class_holding) classes;
	struct index_map class_indexes;
};

static inline int64_t size_change(const struct amount amounts[static SIDE_COUNT])
{
	return (int64_t)(amounts[NEW_SIDE].size - amounts[OLD_SIDE].size);
}

static inline int64_t count_change(const struct amount amounts[static SIDE_COUNT])
{
	return (int64_t)(amounts[NEW_SIDE].count - amounts[OLD_SIDE].count);
}

void amounts_add(struct amount to[static SIDE_COUNT], const struct amount more[static SIDE_COUNT]);

// The search has gone everywhere. `shared` has the nodes with several holders.
void holdings_add(struct holdings *holdings, enum side side, struct viewer *viewer,
		  struct ways *ways, const struct bitmap *shared);
MUST_CHECK struct error *holdings_add_to_class(struct holdings *holdings, enum side side,
					       uint32_t shape, uint32_t class,
					       struct amount amount);

// Adds an empty holding for each shape that has none yet.
MUST_CHECK struct error *holdings_cover_shapes(struct holdings *holdings);

// The shape here of a node that was reached in the heap that was added last.
static inline uint32_t holdings_shape_of(const struct holdings *holdings, const struct ways *ways,
					 uint32_t node)
{
	return holdings->owners.by_graph_shape.items[ways->shape_by_node[node]];
}

// Moves each change up to where it began: when a map gains sessions, what their fields hold counts
// for the map.
void holdings_merge(struct holdings *holdings);
void holdings_deinit(struct holdings *holdings);
