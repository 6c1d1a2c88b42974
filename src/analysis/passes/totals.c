#include "analysis/passes/totals.h"

static int compare_totals(const void *a, const void *b)
{
	const struct class_total *left = a, *right = b;
	int order = compare_u64(&right->shallow.size, &left->shallow.size);
	return order ? order : (left->class > right->class) - (left->class < right->class);
}

void class_totals_sort(class_totals *totals)
{
	VECTOR_SORT(totals, compare_totals);
}

static void add_up(const struct reach *reach, uint64_t (*sizes)[STRENGTH_COUNT],
		   class_totals *totals, struct strengths *strengths)
{
	const struct graph *graph = reach->graph;
	for (uint32_t node = 1; node < graph->first_stack_node; node++) {
		uint32_t class = graph_class_index(graph, node);
		enum strength strength = reach_of(reach, node);
		strengths->amounts[strength].count++;
		strengths->amounts[strength].size += graph_size(graph, node);
		totals->items[class].shallow.count++;
		sizes[class][strength] += graph_size(graph, node);
	}
	for (size_t class = 0; class < graph->catalog.classes.count; class ++) {
		struct class_total *total = &totals->items[class];
		total->weakness = SOFT;
		for (enum strength strength = SOFT; strength < STRENGTH_COUNT; strength++) {
			total->not_strong += sizes[class][strength];
			if (sizes[class][strength] > sizes[class][total->weakness])
				total->weakness = strength;
		}
		total->shallow.size = sizes[class][STRONG] + total->not_strong;
	}
}

static struct error *add_shallow_sizes(const struct graph *graph, const struct tree *tree,
				       class_totals *totals, struct strengths *strengths)
{
	struct reach reach;
	uint64_t(*sizes)[STRENGTH_COUNT] = calloc(graph->catalog.classes.count, sizeof(*sizes));
	struct error *error =
		error_first(reach_init(&reach, graph), sizes ? NULL : error_out_of_memory());
	for (uint32_t node = 1; !error && node < graph_node_count(graph); node++)
		reach_set(&reach, node, tree->places[node] ? STRONG : UNREACHABLE);
	if (!error)
		error = reach_follow_referents(&reach, &strengths->soft_references,
					       &strengths->finalizers);
	if (!error && sizes)
		add_up(&reach, sizes, totals, strengths);
	reach_deinit(&reach);
	free(sizes);
	return error;
}

struct error *totals_by_class(const struct graph *graph, const struct tree *tree, class_totals *ret,
			      struct strengths *ret_strengths)
{
	size_t count = graph->catalog.classes.count;
	struct class_total *totals = pages_allocate(count, sizeof(*totals));
	uint32_t *counted_until = calloc(count, sizeof(*counted_until));
	*ret = (class_totals){ .items = totals, .count = 0, .capacity = count };
	if (!totals || !counted_until) {
		free(counted_until);
		return error_out_of_memory();
	}
	for (uint32_t place = 1; place < tree->count; place++) {
		uint32_t class = graph_class_index(graph, tree->nodes[place]);
		if (place < counted_until[class])
			continue;
		counted_until[class] = tree_end(tree, place);
		totals[class].retained += tree_retained(tree, place);
	}
	free(counted_until);
	TRY(add_shallow_sizes(graph, tree, ret, ret_strengths));
	for (uint32_t class = 0; class < count; class ++) {
		totals[class].class = class;
		if (totals[class].shallow.count)
			totals[ret->count++] = totals[class];
	}
	class_totals_sort(ret);
	return NULL;
}

struct error *totals_by_root(const struct graph *graph, const struct tree *tree,
			     struct amount ret[static ROOT_KIND_COUNT])
{
	u64_vector keys = { 0 };
	if (!VECTOR_RESERVE(&keys, graph->catalog.roots.count + 1))
		return error_out_of_memory();
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		keys.items[keys.count++] = (uint64_t)tree->places[root->node] << 32 | root->kind;
	VECTOR_SORT(&keys, compare_u64);
	uint32_t previous = 0, counted_until[ROOT_KIND_COUNT] = { 0 };
	VECTOR_FOR_EACH (key, &keys) {
		uint32_t place = (uint32_t)(*key >> 32), kind = (uint32_t)*key;
		ret[kind].count++;
		if (place != previous && place >= counted_until[kind]) {
			counted_until[kind] = tree_end(tree, place);
			ret[kind].size += tree_retained(tree, place);
		}
		previous = place;
	}
	VECTOR_FREE(&keys);
	return NULL;
}
