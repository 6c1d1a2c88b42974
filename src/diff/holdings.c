#include "diff/holdings.h"

#include "model/origin.h"

#define MAX_CLASS_HOLDINGS (2 * MIB)

void amounts_add(struct amount to[static SIDE_COUNT], const struct amount more[static SIDE_COUNT])
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		to[side].count += more[side].count;
		to[side].size += more[side].size;
	}
}

static uint64_t key_of(uint32_t shape, uint32_t class)
{
	return hash_mix(((uint64_t)shape << 32 | class) + 1);
}

struct error *holdings_add_to_class(struct holdings *holdings, enum side side, uint32_t shape,
				    uint32_t class, struct amount amount)
{
	uint32_t index = (uint32_t)holdings->classes.count;
	if (!index_map_get(&holdings->class_indexes, key_of(shape, class), &index)) {
		if (shape && index >= MAX_CLASS_HOLDINGS)
			return NULL;
		TRY(VECTOR_PUSH(&holdings->classes, (struct class_holding){ shape, class }));
		TRY(index_map_put(&holdings->class_indexes, key_of(shape, class), index));
	}
	holdings->classes.items[index].amounts[side].count += amount.count;
	holdings->classes.items[index].amounts[side].size += amount.size;
	return NULL;
}

struct error *holdings_cover_shapes(struct holdings *holdings)
{
	while (holdings->by_shape.count < holdings->owners.shapes.all.count)
		TRY(VECTOR_PUSH(&holdings->by_shape, (struct holding){ 0 }));
	return NULL;
}

// One of the JDK's classes says too little about an object, so its field goes with it.
static uint64_t checksum_of(const struct owners *owners, uint32_t shape, uint32_t class)
{
	const struct shape_step *step = owners_step(owners, shape);
	uint64_t field = is_of_jdk(names_text(owners->texts, class))
				 ? (uint64_t)step->class << 32 | step->member
				 : 0;
	return hash_mix(hash_mix(field) + class + 1);
}

struct class_tally {
	uint32_t name;
	struct amount amount;
};

static struct error *add_nodes(struct holdings *holdings, enum side side, const struct ways *ways,
			       const struct bitmap *shared, struct class_tally *classes)
{
	const struct graph *graph = ways->graph;
	const uint32_t *spelled = holdings->owners.by_graph_shape.items;
	for (uint32_t node = 1; node < graph->first_stack_node; node++) {
		TRY(graph_poll(graph, node));
		if (!ways_reach(ways, node))
			continue;
		uint32_t shape = spelled[ways->shape_by_node[node]];
		uint64_t size = graph_size(graph, node);
		struct holding *holding = &holdings->by_shape.items[shape];
		struct class_tally *class = &classes[graph_class_index(graph, node)];
		amount_add(&holdings->all[side], size);
		amount_add(&holding->own[side], size);
		amount_add(&class->amount, size);
		TRY(holdings_add_to_class(holdings, side, shape, class->name,
					  (struct amount){ 1, size }));
		bool is_shared = bitmap_test(shared, node),
		     lacks_example = side == NEW_SIDE && !holding->example;
		if ((!is_shared && !lacks_example) ||
		    spelled[ways->shape_by_node[ways->arrivals[node].referrer]] == shape)
			continue;
		if (lacks_example)
			holding->example = node;
		if (is_shared)
			holding->entrants[side] +=
				checksum_of(&holdings->owners, shape, class->name);
	}
	return NULL;
}

void holdings_add(struct holdings *holdings, enum side side, struct viewer *viewer,
		  struct ways *ways, const struct bitmap *shared)
{
	const struct catalog *catalog = &viewer->graph->catalog;
	struct owners *owners = &holdings->owners;
	owners_forget_graph(owners);
	if (!viewer_check(viewer, ways_shape_all(ways)) || !ways->shapes.all.count)
		return;
	owners_spell(owners, viewer, ways, (uint32_t)ways->shapes.all.count - 1);
	viewer_check(viewer, holdings_cover_shapes(holdings));
	struct class_tally *classes =
		viewer_allocate(viewer, catalog->classes.count, sizeof(*classes));
	for (size_t i = 0; classes && i < catalog->classes.count; i++)
		classes[i].name =
			owners_spell_class(owners, viewer, catalog->classes.items[i].name);
	if (classes && !viewer->error)
		viewer_check(viewer, add_nodes(holdings, side, ways, shared, classes));
	for (size_t i = 0; classes && i < catalog->classes.count && !viewer->error; i++)
		viewer_check(viewer, holdings_add_to_class(holdings, side, 0, classes[i].name,
							   classes[i].amount));
	free(classes);
}

static double ratio_of(uint64_t one, uint64_t other)
{
	return (double)max_u64(one, other) / (double)max_u64(min_u64(one, other), 1);
}

// Whether the change is more in the number of the objects that have the field than in what each
// holds.
static bool follows_parent(const struct holdings *holdings, uint32_t shape)
{
	const struct shape_step *step = owners_step(&holdings->owners, shape);
	if (!step->parent)
		return false;
	const struct shape_step *parent = owners_step(&holdings->owners, step->parent);
	if (!parent->parent && parent->kind == ROOT_APPLICATION_CLASS)
		return false;
	uint32_t index;
	const struct amount *held = holdings->by_shape.items[shape].amounts,
			    *owners = holdings->by_shape.items[step->parent].own;
	if (!step->is_static &&
	    index_map_get(&holdings->class_indexes, key_of(step->parent, step->class), &index))
		owners = holdings->classes.items[index].amounts;
	int64_t change = size_change(held), more = count_change(owners);
	if (!change || !more || (change > 0) != (more > 0))
		return !change;
	double ratio = ratio_of(owners[OLD_SIDE].count, owners[NEW_SIDE].count);
	return !owners[OLD_SIDE].count || !owners[NEW_SIDE].count || ratio >= 2 ||
	       ratio * ratio >= ratio_of(held[OLD_SIDE].size, held[NEW_SIDE].size);
}

void holdings_merge(struct holdings *holdings)
{
	struct holding *all = holdings->by_shape.items;
	for (uint32_t shape = 0; shape < holdings->by_shape.count; shape++)
		memcpy(all[shape].amounts, all[shape].own, sizeof(all[shape].own));
	for (uint32_t shape = (uint32_t)holdings->by_shape.count; shape-- > 1;) {
		uint32_t parent = owners_step(&holdings->owners, shape)->parent;
		all[shape].holder = follows_parent(holdings, shape) ? parent : shape;
		if (all[shape].holder == parent)
			amounts_add(all[parent].amounts, all[shape].amounts);
	}
	for (uint32_t shape = 1; shape < holdings->by_shape.count; shape++)
		all[shape].holder = all[all[shape].holder].holder;
}

void holdings_deinit(struct holdings *holdings)
{
	owners_deinit(&holdings->owners);
	VECTOR_FREE(&holdings->by_shape);
	VECTOR_FREE(&holdings->classes);
	index_map_deinit(&holdings->class_indexes);
}
