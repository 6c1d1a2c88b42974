// The ways from the roots that a chain does not show.
#include "inspect/asking.h"

#define MOST_CLIMBED 1000
#define MOST_TRIED 64

// The strong references that lead to `node` from outside of what it retains.
static void list_entrances(struct asking *asking, uint32_t node, referrer_vector *ret)
{
	const struct tree *tree = &asking->heap->tree;
	uint64_t total;
	size_t count = 0;
	ret->count = 0;
	goes_on(asking, open_heap_list_referrers(asking->heap, node, SIZE_MAX, ret, &total));
	VECTOR_FOR_EACH (referrer, ret)
		if (referrer->is_strong && tree->places[referrer->node] &&
		    !tree_contains(tree, tree->places[node], tree->places[referrer->node]))
			ret->items[count++] = *referrer;
	ret->count = count;
}

static const struct heap_root *find_root(const struct graph *graph, uint32_t node)
{
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		if (root->node == node)
			return root;
	return NULL;
}

static bool passes(const struct chain *chain, uint32_t node)
{
	for (uint32_t i = 0; i < chain->step_count; i++)
		if (chain->steps[i].referrer == node)
			return true;
	return !chain->root;
}

// False if it leads through the junction itself.
static bool find_chain(struct asking *asking, struct referrer entrance, uint32_t junction,
		       struct chain *ret)
{
	if (!goes_on(asking, chains_find(&asking->heap->ways, &entrance.node, 1, ret)) ||
	    passes(ret, junction) || ret->step_count == MAX_CHAIN_STEPS)
		return false;
	ret->length++;
	ret->steps[ret->step_count++] = (struct chain_step){ entrance.node, entrance.slot, junction,
							     .repeats = 1, .period = 1 };
	return true;
}

// Entrances of one shape, as the entries of one collection are, count once.
static void view_ways(struct asking *asking, uint32_t junction, const referrer_vector *entrances,
		      struct other_ways *to)
{
	struct viewer *viewer = &asking->viewer;
	struct ways *ways = &asking->heap->ways;
	struct arrival own = ways->arrivals[junction];
	const struct heap_root *root = own.referrer ? find_root(viewer->graph, junction) : NULL;
	struct index_map shapes = { 0 };
	uint32_t shape = 0;
	to->junction = view_sized_object(viewer, junction);
	to->chains = viewer_allocate(viewer, MAX_OTHER_WAYS, sizeof(*to->chains));
	if (to->chains && root)
		view_root(viewer, root, &to->chains[to->count++]);
	if (viewer_check(viewer, ways_shape(ways, junction, &shape)))
		viewer_check(viewer, index_map_put(&shapes, serial_key(shape), 0));
	VECTOR_FOR_EACH (entrance, entrances) {
		struct chain chain;
		struct arrival step = { entrance->node, entrance->slot };
		if (!to->chains || to->count == MAX_OTHER_WAYS || shapes.count > MOST_TRIED ||
		    !viewer_check(viewer, ways_shape_by(ways, step, junction, &shape)))
			break;
		if (entrance->node != own.referrer || entrance->slot != own.slot)
			if (!index_map_has(&shapes, serial_key(shape)) &&
			    viewer_check(viewer, index_map_put(&shapes, serial_key(shape), 0)) &&
			    find_chain(asking, *entrance, junction, &chain))
				view_chain(viewer, &chain, &to->chains[to->count++]);
	}
	index_map_deinit(&shapes);
}

// Classes are left out, since their instances keep them too.
void answer_other_ways(struct asking *asking, uint32_t node, uint32_t referrer,
		       struct other_ways *to)
{
	const struct graph *graph = &asking->heap->graph;
	referrer_vector entrances = { .allowance = graph->allowance };
	for (unsigned climbed = 0;
	     climbed < MOST_CLIMBED && node < graph->first_class_node && !asking->viewer.error;
	     climbed++) {
		list_entrances(asking, node, &entrances);
		size_t count = entrances.count + (find_root(graph, node) != NULL);
		if (!climbed) {
			to->tells_freed = referrer != 0;
			to->is_freed =
				count == 1 && entrances.count && entrances.items->node == referrer;
		}
		if (count > 1)
			view_ways(asking, node, &entrances, to);
		if (count > 1 || !entrances.count)
			break;
		node = entrances.items->node;
	}
	VECTOR_FREE(&entrances);
}
