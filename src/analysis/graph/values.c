#include "analysis/graph/values.h"

// The last that is not past `node`.
static const struct graph_cursor *find_cursor(const struct graph *graph, uint32_t node)
{
	size_t low = 0;
	for (size_t high = graph->cursors.count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		*(graph->cursors.items[middle].node <= node ? &low : &high) = middle;
	}
	return &graph->cursors.items[low];
}

bool reread_object(struct rereading *rereading, uint32_t node)
{
	struct graph *graph = rereading->graph;
	if (!node || node >= graph->first_class_node)
		return false;
	// Another rereading may have moved the reader.
	bool is_in_place = rereading->node && graph->reader.at.offset == rereading->item.end;
	if (!is_in_place || node - rereading->node > 1) {
		const struct graph_cursor *cursor = find_cursor(graph, node);
		if (!is_in_place || rereading->node > node || rereading->node < cursor->node) {
			graph->reader.at = cursor->at;
			rereading->node = cursor->node - 1;
		}
	}
	while (rereading->node < node && hprof_next(&graph->reader, &rereading->item))
		rereading->node += hprof_is_object(&rereading->item);
	return hprof_expect(&graph->reader,
			    rereading->node == node && rereading->item.id == graph_id(graph, node),
			    "it changed while it was being read");
}

bool reread_number(struct rereading *rereading, uint32_t node, const char *name, uint64_t *ret)
{
	struct graph *graph = rereading->graph;
	const struct heap_class *class = graph_class(graph, node);
	if (!node || node >= graph->first_class_node || class->shape != SHAPE_INSTANCE)
		return false;
	uint64_t offset = 0, end = class->values_size;
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class)) {
		VECTOR_FOR_EACH (field, &class->fields) {
			unsigned size = hprof_value_size(&graph->reader, field->type);
			offset += size;
			if (field->type == TYPE_REFERENCE ||
			    strcmp(catalog_text(&graph->catalog, field->name), name) != 0)
				continue;
			if (offset > end || !reread_object(rereading, node))
				return false;
			*ret = hprof_number(&graph->reader, rereading->item.body + offset - size,
					    size);
			return true;
		}
	}
	return false;
}
