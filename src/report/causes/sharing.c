// Objects that two or three collections share, so that none of those retains them.
#include "report/causes/cause.h"

#define MOST_SHARERS 3
#define MOST_PLACES 8
#define LEAST_OBJECTS 5
#define LEAST_CLASS_SHARE 10 // one part in so many of the heap
#define LEAST_SHARE 4	     // the same for all that they share

struct sharing {
	struct cause cause;
	uint32_t example;
	const char *class;
	uint64_t strong_size;
	size_t count;
	uint32_t collections[MOST_SHARERS];
	struct holders_view holders;
};

// One of several objects of a class that `place` dominates directly; or 0.
static uint32_t find_example(struct inquiry *inquiry, uint32_t place)
{
	const struct tree *tree = inquiry->tree;
	struct amount *sums = viewer_allocate(inquiry->viewer,
					      inquiry->graph->catalog.classes.count, sizeof(*sums));
	uint32_t best = 0, example = 0;
	uint64_t all = 0, passed = 0;
	if (!sums)
		return 0;
	TREE_FOR_EACH_CHILD (child, tree, place) {
		uint64_t size = tree_retained(tree, child);
		uint32_t class = graph_class_index(inquiry->graph, tree->nodes[child]);
		if (size > inquiry->live_size / LEAST_OBJECTS ||
		    tree->nodes[child] >= inquiry->graph->first_class_node)
			continue;
		all += size;
		amount_add(&sums[class], size);
		best = sums[class].size > sums[best].size ? class : best;
	}
	bool matters = sums[best].count >= LEAST_OBJECTS &&
		       all >= inquiry->live_size / LEAST_SHARE &&
		       sums[best].size >= max_u64(inquiry->live_size / LEAST_CLASS_SHARE, MIB);
	TREE_FOR_EACH_CHILD (child, tree, place)
		if (matters && graph_class_index(inquiry->graph, tree->nodes[child]) == best &&
		    passed++ == sums[best].count / 2)
			example = tree->nodes[child];
	free(sums);
	return example;
}

// Down the tree, for as long as one object has half of the heap.
static bool examine(struct inquiry *inquiry, struct cause *cause)
{
	struct sharing *found = (struct sharing *)cause;
	const struct tree *tree = inquiry->tree;
	found->strong_size = tree_retained(tree, 0);
	for (uint32_t place = 0, next, tries = 0; tries < MOST_PLACES && !found->example;
	     place = next, tries++) {
		if (!place || graph_class(inquiry->graph, tree->nodes[place])->role == ROLE_PLAIN)
			found->example = find_example(inquiry, place);
		next = 0;
		TREE_FOR_EACH_CHILD (child, tree, place)
			next = tree_retained(tree, child) > found->strong_size / 2 ? child : next;
		if (!next)
			break;
	}
	if (found->example)
		found->class = view_object(inquiry->viewer, found->example).class;
	return found->example != 0;
}

static bool is_known(const struct sharing *found, uint32_t node)
{
	for (size_t i = 0; i < found->count; i++)
		if (found->collections[i] == node)
			return true;
	return false;
}

static struct error *put_off_known(void *context, struct arrival step, uint32_t node, uint32_t *ret)
{
	(void)step;
	*ret = is_known(context, node);
	return NULL;
}

// False if no further field with a collection leads to the example.
static bool add_sharer(struct viewer *viewer, struct sharing *found)
{
	struct ways ways;
	struct chain chain = { 0 };
	if (viewer_check(viewer, ways_init(&ways, viewer->graph, NULL))) {
		ways.referee = (struct referee){ put_off_known, found };
		ways_want(&ways, found->example);
		if (viewer_check(viewer, ways_search(&ways)))
			viewer_check(viewer, chains_find(&ways, &found->example, 1, &chain));
	}
	ways_deinit(&ways);
	const struct chain_step *step =
		chain.root ? view_owner_step(viewer->graph, &chain, true) : NULL;
	if (!step || is_known(found, step->node) || viewer->error)
		return false;
	struct holder_view *holder = &found->holders.shown[found->count];
	found->collections[found->count++] = step->node;
	chain.step_count = (uint32_t)(step - chain.steps) + 1;
	chain.length = chain.omitted = 0;
	for (uint32_t i = 0; i < chain.step_count; i++) {
		chain.steps[i].period =
			(uint32_t)min_u64(chain.steps[i].period, chain.step_count - i);
		chain.omitted += chain.steps[i].omitted;
		chain.length += chain.steps[i].omitted + chain.steps[i].repeats;
	}
	holder->count = 1;
	view_chain(viewer, &chain, &holder->chain);
	return true;
}

// What would be freed without all the known ones; 0 unless the example is among that.
static uint64_t weigh_together(struct viewer *viewer, const struct sharing *found)
{
	struct reach reach;
	uint64_t size = 0;
	if (viewer_check(viewer, reach_init(&reach, viewer->graph))) {
		for (size_t i = 0; i < found->count; i++)
			reach_set(&reach, found->collections[i], STRONG);
		VECTOR_FOR_EACH (root, &viewer->graph->catalog.roots)
			if (!root->under_thread && !viewer->error)
				viewer_check(viewer, reach_spread(&reach, root->node, STRONG));
		size = reach_of(&reach, found->example) == STRONG
			       ? 0
			       : subtract_or_zero(found->strong_size, reach.bytes);
	}
	reach_deinit(&reach);
	return size;
}

static bool conclude(struct inquiry *inquiry, struct cause *cause)
{
	struct sharing *found = (struct sharing *)cause;
	while (!cause->heap_size && found->count < MOST_SHARERS &&
	       add_sharer(inquiry->viewer, found))
		cause->heap_size = weigh_together(inquiry->viewer, found);
	found->holders.count = found->holders.total = found->count;
	for (size_t i = 0; i < found->count; i++)
		found->holders.shown[i].size = cause->heap_size;
	return found->count > 1 && cause->heap_size >= inquiry->live_size / LEAST_SHARE;
}

static void sum_up(struct document *document, const struct cause *cause)
{
	const struct sharing *found = (const struct sharing *)cause;
	document_words(document, "%s of the heap are held by ", phrase_size(cause->heap_size).text);
	for (size_t i = 0; i < found->count; i++) {
		document_words(document, "%s", !i ? "" : i + 1 < found->count ? ", " : " and ");
		write_owner(document, &found->holders.shown[i].chain);
	}
	document_words(document, " together, which share the same ");
	document_name(document, found->class);
	document_words(document, " objects.");
}

static void write(struct document *document, const struct cause *cause, size_t detail)
{
	const struct sharing *found = (const struct sharing *)cause;
	document_line(document, 0);
	document_words(document, "What they share is freed only when it has left each of them.");
	for (size_t i = 0; i < found->count; i++) {
		document_line(document, 0);
		document_words(document, "root: ");
		write_chain(document, 1, &found->holders.shown[i].chain,
			    detail == SIZE_MAX ? detail : detail / 2);
	}
}

static void add_json(struct json *json, const struct cause *cause)
{
	const struct sharing *found = (const struct sharing *)cause;
	json_text(json, "class", found->class);
	json_holders(json, &found->holders);
}

const struct cause_kind SHARING_CAUSE = {
	.key = "sharing",
	.title = "Held together",
	.size = sizeof(struct sharing),
	.examine = examine,
	.conclude = conclude,
	.sum_up = sum_up,
	.write = write,
	.add_json = add_json,
};
