#include "analysis/passes/shapes.h"

static uint64_t key_of(const struct shape_step *step)
{
	uint64_t place = (uint64_t)step->parent << 9 | step->kind << 1U | step->is_static;
	return hash_mix(hash_mix(place + 1) ^ ((uint64_t)step->class << 32 | step->member)) | 1;
}

// Past the last it is 0.
static uint32_t find_same_step(const struct shapes *shapes, const struct shape_step *step)
{
	uint32_t at = step->parent;
	for (; at; at = shapes->all.items[at].parent) {
		const struct shape_step *above = &shapes->all.items[at];
		if (above->parent && above->class && above->class == step->class &&
		    above->member == step->member && above->is_static == step->is_static)
			break;
	}
	return at;
}

struct error *shapes_add(struct shapes *shapes, struct shape_step step, uint32_t *ret)
{
	uint64_t key = key_of(&step);
	if (index_map_get(&shapes->by_key, key, ret))
		return NULL;
	if (!shapes->all.count)
		TRY(VECTOR_PUSH(&shapes->all, (struct shape_step){ 0 }));
	step.depth = (uint8_t)(shapes->all.items[step.parent].depth + 1);
	*ret = step.parent;
	if (step.parent && (shapes->by_key.count >= MAX_SHAPES || step.depth > MAX_SHAPE_DEPTH))
		return NULL;
	*ret = find_same_step(shapes, &step);
	if (!*ret) {
		*ret = (uint32_t)shapes->all.count;
		TRY(VECTOR_PUSH(&shapes->all, step));
	}
	return index_map_put(&shapes->by_key, key, *ret);
}

void shapes_deinit(struct shapes *shapes)
{
	VECTOR_FREE(&shapes->all);
	index_map_deinit(&shapes->by_key);
}
