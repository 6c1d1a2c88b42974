#include "analysis/passes/totals.h"

static int compare_totals(const void *a, const void *b)
{
	const struct class_total *left = a, *right = b;
	int order = compare_u64(&right->shallow.size, &left->shallow.size);
	return order ? order : (left->class > right->class) - (left->class < right->class);
}

struct error *class_totals_init(const struct graph *graph, class_totals *ret)
{
	size_t count = graph->catalog.classes.count;
	if (!VECTOR_RESERVE(ret, count) || !ret->items)
		return error_out_of_memory();
	for (ret->count = 0; ret->count < count; ret->count++)
		ret->items[ret->count] = (struct class_total){ .class = (uint32_t)ret->count };
	return NULL;
}

void class_totals_finish(class_totals *totals)
{
	size_t kept = 0;
	VECTOR_FOR_EACH (total, totals)
		if (total->shallow.count)
			totals->items[kept++] = *total;
	totals->count = kept;
	VECTOR_SORT(totals, compare_totals);
}

void totals_add_retained(const struct graph *graph, const struct tree *tree, uint32_t place,
			 class_totals *totals)
{
	uint64_t before = packed_get(&tree->bytes_before, place);
	for (uint32_t end = tree_end(tree, place); place < end; place++) {
		uint64_t after = packed_get(&tree->bytes_before, place + 1);
		if (!graph_is_stack(graph, tree->nodes[place]))
			amount_add(&totals->items[tree_class_index(tree, place)].shallow,
				   after - before);
		before = after;
	}
}

static void add_up(const struct reach *reach, uint64_t (*sizes)[STRENGTH_COUNT],
		   class_totals *totals, struct strengths *strengths)
{
	const struct graph *graph = reach->graph;
	for (uint32_t node = 1; node < graph->first_stack_node; node++) {
		uint32_t class = graph_class_index(graph, node);
		enum strength strength = reach_of(reach, node);
		uint64_t size = graph_size(graph, node);
		amount_add(&strengths->amounts[strength], size);
		totals->items[class].shallow.count++;
		sizes[class][strength] += size;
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
	TRY(class_totals_init(graph, ret));
	uint32_t *counted_until = calloc(ret->count + 1, sizeof(*counted_until));
	if (!counted_until)
		return error_out_of_memory();
	for (uint32_t place = 1; place < tree->count; place++) {
		uint32_t class = tree_class_index(tree, place);
		if (place < counted_until[class])
			continue;
		counted_until[class] = tree_end(tree, place);
		ret->items[class].retained += tree_bytes(tree, place, counted_until[class]);
	}
	free(counted_until);
	TRY(add_shallow_sizes(graph, tree, ret, ret_strengths));
	class_totals_finish(ret);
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
