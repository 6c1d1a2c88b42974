#include "analysis/open_heap.h"

#include "analysis/graph/fields.h"

static struct error *load(int file, const struct graph_options *options, struct open_heap *heap)
{
	TRY(graph_load(file, options, &heap->graph));
	heap->is_redacted = fields_are_redacted(&heap->graph);
	TRY(tree_build(&heap->graph, &heap->tree));
	TRY(ways_init(&heap->ways, &heap->graph, &heap->tree));
	ways_want_all(&heap->ways);
	TRY(ways_search(&heap->ways));
	return ways_shape_all(&heap->ways);
}

struct error *open_heap_load(int file, const struct graph_options *options, struct open_heap *ret)
{
	*ret = (struct open_heap){ 0 };
	return graph_explain(load(file, options, ret), options->memory_limit);
}

void open_heap_close(struct open_heap *heap)
{
	ways_deinit(&heap->ways);
	tree_deinit(&heap->tree);
	graph_deinit(&heap->graph);
}
