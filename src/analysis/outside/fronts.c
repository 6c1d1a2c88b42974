#include "analysis/outside/fronts.h"

// The places that a phantom reference keeps for the sake of its referent.
struct ward {
	uint32_t start, end, referent;
};

struct finding {
	const struct tree *tree;
	const struct graph *graph;
	VECTOR(struct ward) wards;
	struct index_map
		by_helper; // of the owners, the object with a finalizer that has each; or 0
};

static bool is_instance(const struct graph *graph, uint32_t node)
{
	return node && node < graph->first_class_node && !graph_is_array(graph, node);
}

static bool refers_to(const struct graph *graph, uint32_t referrer, uint32_t node)
{
	for (uint32_t edge = graph_first_edge(graph, referrer);
	     is_instance(graph, referrer) && edge < graph_edges_end(graph, referrer); edge++)
		if (graph->edges.items[edge] == node)
			return true;
	return false;
}

static struct error *add_ward(struct finding *finding, uint32_t node, uint32_t referent)
{
	uint32_t place = finding->tree->places[node];
	return place ? VECTOR_PUSH(&finding->wards,
				   (struct ward){ place, tree_end(finding->tree, place), referent })
		     : NULL;
}

// What it dominates, and what it shares with its referent.
static struct error *add_phantom(struct finding *finding, uint32_t phantom)
{
	enum {
		MOST_FIELDS = 32
	};
	const struct graph *graph = finding->graph;
	uint32_t referent = graph_slot(graph, phantom, 0),
		 first = graph_edges_begin(graph, phantom);
	TRY(add_ward(finding, phantom, referent));
	for (uint32_t edge = first;
	     edge < min_u64(graph_edges_end(graph, phantom), first + MOST_FIELDS); edge++) {
		uint32_t shared = graph->edges.items[edge];
		if (shared && refers_to(graph, referent, shared))
			TRY(add_ward(finding, shared, referent));
	}
	return NULL;
}

static bool is_unclaimed_helper(const struct finding *finding, uint32_t node)
{
	uint32_t front = 0;
	return index_map_get(&finding->by_helper, node, &front) && !front;
}

static struct error *add_finalized(struct finding *finding, uint32_t object)
{
	const struct graph *graph = finding->graph;
	for (uint32_t edge = graph_first_edge(graph, object);
	     is_instance(graph, object) && edge < graph_edges_end(graph, object); edge++)
		if (is_unclaimed_helper(finding, graph->edges.items[edge]))
			TRY(index_map_put(&finding->by_helper, graph->edges.items[edge], object));
	return NULL;
}

static struct error *visit_references(struct finding *finding)
{
	const struct graph *graph = finding->graph;
	for (uint32_t node = 1; node < graph->first_class_node; node++) {
		enum strength strength = graph_class(graph, node)->strength;
		if (strength == PHANTOM) {
			TRY(add_phantom(finding, node));
		} else if (strength == FINAL) {
			uint32_t object = graph_slot(graph, node, 0);
			// One that has a finalizer of its own stands for itself.
			if (index_map_has(&finding->by_helper, object))
				TRY(index_map_put(&finding->by_helper, object, object));
			TRY(add_finalized(finding, object));
		} else {
			node = graph_skip_class(graph, node) - 1;
		}
	}
	return NULL;
}

static int compare_wards(const void *a, const void *b)
{
	const struct ward *left = a, *right = b;
	return (left->start > right->start) - (left->start < right->start);
}

// `places` has each front's place in its high half, and its index. The innermost ward counts.
static struct error *move_to_referents(struct finding *finding, const u64_vector *places,
				       struct front *fronts)
{
	VECTOR(struct ward) open = { .allowance = finding->graph->allowance };
	struct error *error = NULL;
	size_t next = 0;
	VECTOR_FOR_EACH (key, places) {
		uint32_t place = (uint32_t)(*key >> 32);
		for (; !error && next < finding->wards.count &&
		       finding->wards.items[next].start <= place;
		     next++)
			error = VECTOR_PUSH(&open, finding->wards.items[next]);
		while (open.count && open.items[open.count - 1].end <= place)
			open.count--;
		if (open.count && open.items[open.count - 1].referent)
			fronts[(uint32_t)*key].node = open.items[open.count - 1].referent;
	}
	VECTOR_FREE(&open);
	return error;
}

static int compare_fronts(const void *a, const void *b)
{
	const struct front *left = a, *right = b;
	uint64_t keys[] = { (uint64_t)left->group << 32 | left->node,
			    (uint64_t)right->group << 32 | right->node };
	return compare_u64(&keys[0], &keys[1]);
}

static void merge_equal(front_vector *fronts)
{
	size_t count = 0;
	VECTOR_SORT(fronts, compare_fronts);
	VECTOR_FOR_EACH (front, fronts) {
		if (count && !compare_fronts(&fronts->items[count - 1], front))
			fronts->items[count - 1].resident += front->resident;
		else
			fronts->items[count++] = *front;
	}
	fronts->count = count;
}

// What only soft references hold is no garbage.
static struct error *find_garbage(const struct tree *tree, front_vector *fronts)
{
	bool are_all_strong = true;
	VECTOR_FOR_EACH (front, fronts)
		are_all_strong &= tree->places[front->node] != 0;
	if (are_all_strong)
		return NULL;
	struct reach reach;
	sized_nodes soft = { 0 }, finalizers = { 0 };
	struct error *error = reach_init(&reach, tree->graph);
	for (uint32_t place = 1; !error && place < tree->count; place++)
		reach_set(&reach, tree->nodes[place], STRONG);
	if (!error)
		error = reach_follow_referents(&reach, &soft, &finalizers);
	VECTOR_FOR_EACH (front, fronts)
		front->is_garbage = !error && reach_of(&reach, front->node) > SOFT;
	VECTOR_FREE(&soft);
	VECTOR_FREE(&finalizers);
	reach_deinit(&reach);
	return error;
}

static struct error *find(struct finding *finding, u64_vector *places, front_vector *ret)
{
	VECTOR_FOR_EACH (owner, &finding->graph->catalog.native_owners) {
		if (!owner->node || owner->group == GROUP_OF_STACKS)
			continue;
		TRY(VECTOR_PUSH(places,
				(uint64_t)finding->tree->places[owner->node] << 32 | ret->count));
		TRY(VECTOR_PUSH(ret, (struct front){ owner->node, owner->group, owner->resident }));
		TRY(index_map_put(&finding->by_helper, owner->node, 0));
	}
	TRY(visit_references(finding));
	VECTOR_FOR_EACH (front, ret) {
		uint32_t finalized = 0;
		index_map_get(&finding->by_helper, front->node, &finalized);
		front->node = finalized ? finalized : front->node;
	}
	VECTOR_SORT(&finding->wards, compare_wards);
	VECTOR_SORT(places, compare_u64);
	TRY(move_to_referents(finding, places, ret->items));
	merge_equal(ret);
	return find_garbage(finding->tree, ret);
}

struct error *fronts_find(const struct tree *tree, front_vector *ret)
{
	struct allowance *allowance = tree->graph->allowance;
	struct finding finding = { .tree = tree,
				   .graph = tree->graph,
				   .wards.allowance = allowance,
				   .by_helper.allowance = allowance };
	u64_vector places = { .allowance = allowance };
	*ret = (front_vector){ .allowance = allowance };
	struct error *error = find(&finding, &places, ret);
	VECTOR_FREE(&places);
	VECTOR_FREE(&finding.wards);
	index_map_deinit(&finding.by_helper);
	return error;
}
