#include "analysis/open_heap.h"

#include "analysis/load/load.h"
#include "base/containers/largest.h"
#include "base/phrase.h"
#include "output/spool.h"

static int create_file(uint64_t size)
{
	return spool_create_on_disk(-1, size);
}

static void drop_part(struct open_heap *heap, enum heap_part part)
{
	saved_index_release(&heap->index, part);
	if (part == PART_GRAPH)
		graph_deinit(&heap->graph);
	else if (part == PART_TREE)
		tree_deinit(&heap->tree);
	else if (part == PART_WAYS)
		ways_deinit(&heap->ways);
	else if (part == PART_IDS)
		id_index_deinit(&heap->ids);
	else
		referrer_index_deinit(&heap->referrers);
}

static bool restore_part(struct open_heap *heap, enum heap_part part, void *into)
{
	bool is_restored = saved_index_restore(&heap->index, part, &heap->graph, into);
	if (!is_restored)
		drop_part(heap, part);
	return is_restored;
}

static struct error *open_graph(struct open_heap *heap, int file,
				const struct heap_options *options, struct allowance *allowance)
{
	struct graph *graph = &heap->graph;
	const struct graph_options *wanted = &options->graph;
	if (!wanted->wanted && !wanted->with_digests && !wanted->only_classes)
		saved_index_init(&heap->index, file, &options->index);
	if (!heap->index.limit)
		return graph_load(file, wanted, allowance, graph);
	graph_init(graph, wanted, allowance);
	TRY(graph_open_file(graph, file, &graph->file));
	if (restore_part(heap, PART_GRAPH, graph))
		return allowance_set_aside(allowance, graph->catalog.bytes_used)
			       ? NULL
			       : error_out_of_memory();
	if (options->index.will_be_kept)
		identity_let_age(&heap->index.origin.dump);
	return graph_load(file, wanted, allowance, graph);
}

struct error *open_heap_load(int file, const struct heap_options *options, struct open_heap *ret)
{
	*ret = (struct open_heap){ 0 };
	struct allowance *allowance = options->allowance ? options->allowance : &ret->allowance;
	allowance->memory = options->memory_limit;
	allowance->certain = options->certain_memory
				     ? min_u64(options->certain_memory, options->memory_limit)
				     : options->memory_limit;
	allowance->create_file = create_file;
	allowance->aside = 0;
	return open_graph(ret, file, options, allowance);
}

void open_heap_close(struct open_heap *heap)
{
	for (enum heap_part part = PART_COUNT; part-- > 0;)
		drop_part(heap, part);
}

static struct error *search_all_ways(struct open_heap *heap)
{
	TRY(ways_init(&heap->ways, &heap->graph, &heap->tree));
	ways_want_all(&heap->ways);
	TRY(ways_search(&heap->ways));
	return ways_shape_all(&heap->ways);
}

static struct error *build_part(struct open_heap *heap, enum heap_part part)
{
	switch (part) {
	case PART_TREE:
		return tree_build(&heap->graph, &heap->tree);
	case PART_WAYS:
		return search_all_ways(heap);
	case PART_IDS:
		return id_index_build(&heap->graph, &heap->ids);
	default:
		return referrer_index_build(&heap->graph, &heap->referrers);
	}
}

// Restores or builds `into`, unless its member `*graph` shows that it is there.
static struct error *provide_part(struct open_heap *heap, enum heap_part part, void *into,
				  const struct graph **graph)
{
	if (*graph)
		return NULL;
	*graph = &heap->graph;
	struct error *error = restore_part(heap, part, into) ? NULL : build_part(heap, part);
	if (error)
		drop_part(heap, part);
	return error;
}

struct error *open_heap_build_tree(struct open_heap *heap)
{
	return provide_part(heap, PART_TREE, &heap->tree, &heap->tree.graph);
}

void open_heap_drop_tree(struct open_heap *heap)
{
	drop_part(heap, PART_TREE);
}

struct error *open_heap_find_all_ways(struct open_heap *heap)
{
	TRY(open_heap_build_tree(heap));
	if (!heap->has_all_ways)
		drop_part(heap, PART_WAYS); // a search may have ended early
	TRY(provide_part(heap, PART_WAYS, &heap->ways, &heap->ways.graph));
	heap->has_all_ways = true;
	return NULL;
}

static struct error *build_ids(struct open_heap *heap)
{
	return provide_part(heap, PART_IDS, &heap->ids, &heap->ids.graph);
}

static struct error *build_referrers(struct open_heap *heap)
{
	return provide_part(heap, PART_REFERRERS, &heap->referrers, &heap->referrers.graph);
}

struct error *open_heap_find(struct open_heap *heap, uint64_t id, uint32_t *ret)
{
	*ret = 0;
	TRY(build_ids(heap));
	*ret = id_index_find(&heap->ids, id);
	return NULL;
}

struct error *open_heap_list_referrers(struct open_heap *heap, uint32_t node, size_t limit,
				       referrer_vector *ret, uint64_t *ret_count)
{
	TRY(build_referrers(heap));
	return referrer_index_find(&heap->referrers, node, limit, ret, ret_count);
}

static struct error *keep_built_parts(struct open_heap *heap, struct kept_index *kept)
{
	void *parts[PART_COUNT] = {
		[PART_GRAPH] = &heap->graph,
		[PART_TREE] = heap->tree.graph ? &heap->tree : NULL,
		[PART_WAYS] = heap->has_all_ways ? &heap->ways : NULL,
		[PART_IDS] = heap->ids.graph ? &heap->ids : NULL,
		[PART_REFERRERS] = heap->referrers.graph ? &heap->referrers : NULL,
	};
	return saved_index_keep(&heap->index, parts, kept);
}

struct error *open_heap_keep(struct open_heap *heap, struct kept_index *ret)
{
	*ret = (struct kept_index){ 0 };
	TRY(keep_built_parts(heap, ret));
	if (!heap->has_all_ways || !heap->index.limit || heap->index.is_refused)
		return NULL;
	TRY(build_ids(heap));
	TRY(build_referrers(heap));
	return keep_built_parts(heap, ret);
}

// A thread's stack is no object, so what only that dominates counts as the thread's.
static struct error *offer_children(const struct tree *tree, uint32_t place,
				    struct largest *largest, uint64_t *count)
{
	for (uint32_t child = place + 1, end = tree_end(tree, place); child < end;) {
		if (graph_is_stack(tree->graph, tree->nodes[child])) {
			child++;
			continue;
		}
		++*count;
		TRY(largest_offer(largest, tree_retained(tree, child), tree->nodes[child]));
		child = tree_end(tree, child);
	}
	return NULL;
}

struct error *open_heap_list_children(struct open_heap *heap, uint32_t node, size_t limit,
				      sized_nodes *ret, uint64_t *ret_count)
{
	*ret_count = 0;
	TRY(open_heap_build_tree(heap));
	uint32_t place = heap->tree.places[node];
	struct largest largest = { .limit = limit };
	struct error *error =
		place || !node ? offer_children(&heap->tree, place, &largest, ret_count) : NULL;
	largest_finish(&largest);
	VECTOR_FOR_EACH (item, &largest.items)
		if (!error)
			error = VECTOR_PUSH(
				ret, (struct sized_node){ (uint32_t)item->what, item->size });
	VECTOR_FREE(&largest.items);
	return error;
}

struct error *open_heap_explain(const struct open_heap *heap, struct error *error)
{
	const struct allowance *allowance = heap->graph.allowance;
	if (error != error_out_of_memory() || !allowance)
		return error;
	return error_create(EXIT_FAILED, OPEN_HEAP_REMEDY,
			    "it needs more than the %s of memory that can be spared%s",
			    phrase_size(allowance->memory).text,
			    allowance->has_used_files ? ", even with temporary files" : "");
}
