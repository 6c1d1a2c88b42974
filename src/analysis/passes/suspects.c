// Starts from what only the roots dominate. A large object is followed down to where its memory
// spreads out, and split if that is into a few large parts. Small ones are grouped by class.
#include "analysis/passes/suspects.h"

#include "analysis/graph/collections.h"

#define MAX_SPLITS 16

// One object, or the small ones of one class.
struct candidate {
	uint64_t retained;
	uint32_t largest, count;
	u32_vector members; // of a group, once it is chosen
	bool chosen;
};

struct search {
	const struct graph *graph;
	const struct tree *tree;
	uint64_t total;
	struct candidate *groups; // by class
	VECTOR(struct candidate) candidates;
	u32_vector tops; // the places that only the roots dominate
};

static uint32_t class_at(const struct search *search, uint32_t place)
{
	return graph_class_index(search->graph, search->tree->nodes[place]);
}

static bool is_most(uint64_t part, uint64_t whole)
{
	return part >= whole - whole / 5;
}

// A static field, a local or a thread's field tells more than the class or thread that has it.
static bool is_mere_referrer(const struct search *search, uint32_t place)
{
	uint32_t node = search->tree->nodes[place];
	const struct heap_class *mirrored = graph_mirrored(search->graph, node);
	if (mirrored)
		return !mirrored->edge;
	return graph_is_stack(search->graph, node) || graph_class(search->graph, node)->is_thread;
}

// The next place from `place` on that has only roots and mere referrers above it.
static uint32_t next_top(const struct search *search, uint32_t place)
{
	while (place < search->tree->count && is_mere_referrer(search, place))
		place++;
	return place;
}

static uint32_t heaviest_child(const struct tree *tree, uint32_t place)
{
	uint32_t heaviest = 0;
	TREE_FOR_EACH_CHILD (child, tree, place)
		if (!heaviest || tree_retained(tree, child) > tree_retained(tree, heaviest))
			heaviest = child;
	return heaviest;
}

static enum role role_at(const struct search *search, uint32_t place)
{
	const struct graph *graph = search->graph;
	uint32_t node = search->tree->nodes[place];
	const struct heap_class *class = graph_class(graph, node);
	bool extends_collection = class->role == ROLE_PLAIN && class->own_slots != UINT32_MAX &&
				  collection_is_known(graph, node);
	return extends_collection ? ROLE_CONTAINER : class->role;
}

// The collection that `end` is an inner part of, on the heaviest way from `start`; or `end`.
static uint32_t collection_around(const struct search *search, uint32_t start, uint32_t end)
{
	uint32_t collection = 0;
	for (uint32_t place = start;; place = heaviest_child(search->tree, place)) {
		if (role_at(search, place) != ROLE_PART)
			collection = role_at(search, place) == ROLE_CONTAINER ? place : 0;
		if (place == end)
			return collection ? collection : end;
	}
}

static uint32_t descend(const struct search *search, uint32_t start)
{
	const struct tree *tree = search->tree;
	uint32_t place = start, run_start = start, next;
	while ((next = heaviest_child(tree, place)) &&
	       is_most(tree_retained(tree, next), tree_retained(tree, start))) {
		run_start = class_at(search, next) == class_at(search, place) ? run_start : next;
		place = next;
	}
	// Where the memory only trickles away, this is the middle of a list: go back to its head.
	if (next && is_most(tree_retained(tree, next), tree_retained(tree, place)))
		for (run_start = start; class_at(search, run_start) != class_at(search, place) &&
					class_at(search, run_start) != class_at(search, next);)
			run_start = heaviest_child(tree, run_start);
	return collection_around(search, start, run_start);
}

static bool is_large_part(const struct search *search, uint32_t place, uint32_t child)
{
	uint64_t size = tree_retained(search->tree, child);
	return size >= tree_retained(search->tree, place) / 10 && size >= search->total / 50;
}

// Not an array or a collection, whose elements belong together, nor a node of a list or tree.
static bool falls_into_parts(const struct search *search, uint32_t place)
{
	if (role_at(search, place) != ROLE_PLAIN)
		return false;
	uint64_t sum = 0;
	unsigned count = 0;
	TREE_FOR_EACH_CHILD (child, search->tree, place) {
		if (!is_large_part(search, place, child))
			continue;
		if (class_at(search, child) == class_at(search, place))
			return false;
		sum += tree_retained(search->tree, child);
		count++;
	}
	return count > 1 && is_most(sum, tree_retained(search->tree, place));
}

static struct error *add_object(struct search *search, uint32_t start)
{
	// A part is at least a tenth of its whole, so each split adds at most nine.
	uint32_t pending[MAX_SPLITS * 10] = { start };
	for (size_t count = 1, splits = 0; count > 0;) {
		uint32_t place = descend(search, pending[--count]);
		if (splits == MAX_SPLITS || !falls_into_parts(search, place)) {
			TRY(VECTOR_PUSH(
				&search->candidates,
				(struct candidate){ .retained = tree_retained(search->tree, place),
						    .largest = place,
						    .count = 1 }));
			continue;
		}
		splits++;
		TREE_FOR_EACH_CHILD (child, search->tree, place)
			if (is_large_part(search, place, child) && count < COUNT_OF(pending))
				pending[count++] = child;
	}
	return NULL;
}

// Large by itself, or beside the others of its class. `class_total` is of all those at the top.
static bool stands_alone(const struct search *search, uint32_t place, uint64_t class_total)
{
	uint64_t size = tree_retained(search->tree, place);
	return size > search->total / 10 || (size > search->total / 100 && size > class_total / 3);
}

static struct error *gather(struct search *search, uint64_t *sums)
{
	const struct tree *tree = search->tree;
	TREE_FOR_EACH_CHILD (top, tree, 0)
		TRY(VECTOR_PUSH(&search->tops, top));
	for (uint32_t at = next_top(search, 1); at < tree->count;
	     at = next_top(search, tree_end(tree, at)))
		sums[class_at(search, at)] += tree_retained(tree, at);
	for (uint32_t at = next_top(search, 1); at < tree->count;
	     at = next_top(search, tree_end(tree, at))) {
		struct candidate *group = &search->groups[class_at(search, at)];
		if (stands_alone(search, at, sums[class_at(search, at)])) {
			TRY(add_object(search, at));
			continue;
		}
		if (!group->count++ ||
		    tree_retained(tree, at) > tree_retained(tree, group->largest))
			group->largest = at;
		group->retained += tree_retained(tree, at);
	}
	for (size_t class = 0; class < search->graph->catalog.classes.count; class ++) {
		struct candidate *group = &search->groups[class];
		if (group->count)
			TRY(group->count == 1 ? add_object(search, group->largest)
					      : VECTOR_PUSH(&search->candidates, *group));
	}
	return NULL;
}

static int compare_candidates(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;
	int order = compare_u64(&right->retained, &left->retained);
	return order ? order : (left->largest > right->largest) - (left->largest < right->largest);
}

static struct error *list_members(struct search *search, const uint64_t *sums)
{
	const struct tree *tree = search->tree;
	VECTOR_FOR_EACH (candidate, &search->candidates)
		search->groups[class_at(search, candidate->largest)].chosen |= candidate->count > 1;
	for (uint32_t at = next_top(search, 1); at < tree->count;
	     at = next_top(search, tree_end(tree, at))) {
		struct candidate *group = &search->groups[class_at(search, at)];
		group->members.allowance = search->graph->allowance;
		if (group->chosen && !stands_alone(search, at, sums[class_at(search, at)]))
			TRY(VECTOR_PUSH(&group->members, at));
	}
	return NULL;
}

static uint32_t top_above(const struct search *search, uint32_t place)
{
	size_t low = 0;
	for (size_t high = search->tops.count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		*(search->tops.items[middle] <= place ? &low : &high) = middle;
	}
	return search->tops.items ? search->tops.items[low] : place;
}

// The largest of the members whose order of size has the most bytes, unless the largest of all
// counts for something.
static uint32_t pick_example(const struct tree *tree, const struct candidate *candidate,
			     const uint32_t *members)
{
	struct {
		uint64_t size;
		uint32_t largest;
	} orders[64] = { 0 }, *heaviest = orders, *order;
	if (tree_retained(tree, candidate->largest) >= candidate->retained / 50)
		return candidate->largest;
	for (uint32_t i = 0; i < candidate->count; i++) {
		uint64_t size = tree_retained(tree, members[i]);
		order = &orders[__builtin_clzll(size | 1)];
		order->size += size;
		if (!order->largest || size > tree_retained(tree, order->largest))
			order->largest = members[i];
		heaviest = order->size > heaviest->size ? order : heaviest;
	}
	return heaviest->largest ? heaviest->largest : candidate->largest;
}

static struct error *describe(const struct search *search, const struct candidate *candidate,
			      class_totals *found, struct suspect *ret)
{
	const struct tree *tree = search->tree;
	const uint32_t *members =
		candidate->count > 1
			? search->groups[class_at(search, candidate->largest)].members.items
			: &candidate->largest;
	uint32_t example = pick_example(tree, candidate, members);
	*ret = (struct suspect){ .node = tree->nodes[example],
				 .is_typical = example != candidate->largest,
				 .top = tree->nodes[top_above(search, example)],
				 .count = candidate->count,
				 .retained.size = candidate->retained };
	TRY(class_totals_init(search->graph, found));
	totals_add_retained(search->graph, tree, members, candidate->count, found);
	class_totals_finish(found);
	VECTOR_FOR_EACH (total, found)
		ret->retained.count += total->shallow.count;
	for (size_t i = 0; i < min_u64(found->count, SUSPECT_CONTENTS); i++)
		ret->contents[i] = found->items[i];
	return NULL;
}

struct error *suspects_find(const struct graph *graph, const struct tree *tree, size_t limit,
			    suspect_vector *ret)
{
	size_t class_count = graph->catalog.classes.count;
	struct search search = { .graph = graph,
				 .tree = tree,
				 .total = tree_retained(tree, 0),
				 .groups = calloc(class_count, sizeof(*search.groups)),
				 .tops.allowance = graph->allowance };
	uint64_t *sums = calloc(class_count, sizeof(*sums));
	class_totals found = { 0 };
	struct error *error = search.groups && sums ? gather(&search, sums) : error_out_of_memory();
	VECTOR_SORT(&search.candidates, compare_candidates);
	search.candidates.count = min_u64(search.candidates.count, limit);
	if (!error && search.groups && sums)
		error = list_members(&search, sums);
	VECTOR_FOR_EACH (candidate, &search.candidates) {
		struct suspect suspect;
		if (!error)
			error = error_first(cancel_poll(graph->crew.cancel),
					    describe(&search, candidate, &found, &suspect));
		if (!error)
			error = VECTOR_PUSH(ret, suspect);
	}
	for (size_t class = 0; search.groups && class < class_count; class ++)
		VECTOR_FREE(&search.groups[class].members);
	VECTOR_FREE(&search.candidates);
	VECTOR_FREE(&search.tops);
	VECTOR_FREE(&found);
	free(search.groups);
	free(sums);
	return error;
}
