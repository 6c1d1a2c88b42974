#include "diff/detours.h"

#define AMBIGUOUS UINT32_MAX

struct joining {
	struct holdings *holdings;
	struct index_map by_entrants[SIDE_COUNT]; // the only shape that has those, or AMBIGUOUS
	u32_vector successors;			  // by shape
	VECTOR(struct class_holding) moved;
};

static struct error *index_entrants(struct joining *joining, enum side side)
{
	struct index_map *index = &joining->by_entrants[side];
	const struct holdings *holdings = joining->holdings;
	for (uint32_t shape = 1; shape < holdings->by_shape.count; shape++) {
		uint64_t entrants = holdings->by_shape.items[shape].entrants[side];
		TRY(index_map_put(index, entrants,
				  index_map_has(index, entrants) ? AMBIGUOUS : shape));
	}
	return NULL;
}

static uint32_t only_shape(const struct joining *joining, enum side side, uint64_t entrants)
{
	uint32_t shape = 0;
	if (entrants)
		index_map_get(&joining->by_entrants[side], entrants, &shape);
	return shape == AMBIGUOUS ? 0 : shape;
}

static struct error *find_successor(struct joining *joining, uint32_t shape, uint32_t *ret)
{
	struct holdings *holdings = joining->holdings;
	struct shape_step step = *owners_step(&holdings->owners, shape);
	*ret = shape;
	if (!joining->successors.items || !holdings->by_shape.items[shape].own[OLD_SIDE].count)
		return NULL;
	if (joining->successors.items[step.parent] != step.parent) {
		step.parent = joining->successors.items[step.parent];
		TRY(shapes_add(&holdings->owners.shapes, step, ret));
		TRY(holdings_cover_shapes(holdings));
	}
	const struct holding *all = holdings->by_shape.items;
	uint64_t entrants = all[shape].entrants[OLD_SIDE];
	uint32_t twin = only_shape(joining, NEW_SIDE, entrants);
	if (twin && only_shape(joining, OLD_SIDE, entrants) && !all[*ret].own[NEW_SIDE].count &&
	    !all[twin].own[OLD_SIDE].count)
		*ret = twin;
	return NULL;
}

// All is taken away before any is added, since a shape can both give and take.
static struct error *move_old_amounts(struct joining *joining)
{
	struct holdings *holdings = joining->holdings;
	struct holding *all = holdings->by_shape.items;
	const uint32_t *successors = joining->successors.items;
	for (uint32_t shape = 0; shape < joining->successors.count; shape++) {
		all[shape].amounts[OLD_SIDE] = all[shape].own[OLD_SIDE];
		all[shape].own[OLD_SIDE] = (struct amount){ 0 };
	}
	for (uint32_t shape = 0; shape < joining->successors.count; shape++)
		amounts_add(
			all[successors[shape]].own,
			(struct amount[SIDE_COUNT]){ [OLD_SIDE] = all[shape].amounts[OLD_SIDE] });
	VECTOR_FOR_EACH (class, &holdings->classes) {
		if (successors[class->shape] == class->shape)
			continue;
		TRY(VECTOR_PUSH(&joining->moved, *class));
		class->amounts[OLD_SIDE] = (struct amount){ 0 };
	}
	VECTOR_FOR_EACH (class, &joining->moved)
		TRY(holdings_add_to_class(holdings, OLD_SIDE, successors[class->shape],
					  class->class, class->amounts[OLD_SIDE]));
	return NULL;
}

static struct error *join(struct joining *joining)
{
	uint32_t count = (uint32_t)joining->holdings->by_shape.count;
	TRY(index_entrants(joining, OLD_SIDE));
	TRY(index_entrants(joining, NEW_SIDE));
	for (uint32_t shape = 0, successor; shape < count; shape++) {
		TRY(find_successor(joining, shape, &successor));
		TRY(VECTOR_PUSH(&joining->successors, successor));
	}
	return count ? move_old_amounts(joining) : NULL;
}

struct error *detours_join(struct holdings *holdings)
{
	struct allowance *allowance = holdings->by_shape.allowance;
	struct joining joining = { .holdings = holdings,
				   .by_entrants = { { .allowance = allowance },
						    { .allowance = allowance } },
				   .successors.allowance = allowance,
				   .moved.allowance = allowance };
	struct error *error = join(&joining);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		index_map_deinit(&joining.by_entrants[side]);
	VECTOR_FREE(&joining.successors);
	VECTOR_FREE(&joining.moved);
	return error;
}
