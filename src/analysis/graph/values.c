#include "analysis/graph/values.h"

static struct value_reader open_reader(const struct graph *graph, bool reads_ahead)
{
	struct value_reader values = { .graph = graph };
	struct error *error = reads_ahead
				      ? graph_open_file(graph, graph->file.descriptor, &values.file)
				      : hprof_file_branch(&graph->file, &values.file);
	hprof_reader_resume(&values.records, values.file.input, graph->id_size);
	hprof_fail(&values.records, error);
	values.records.first_heap = graph->first_heap;
	return values;
}

struct value_reader value_reader_open(const struct graph *graph)
{
	return open_reader(graph, false);
}

struct value_reader value_reader_open_for_pass(const struct graph *graph)
{
	return open_reader(graph, true);
}

struct error *value_reader_close(struct value_reader *values)
{
	hprof_file_close(&values->file);
	return hprof_reader_finish(&values->records);
}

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

bool reread_object(struct value_reader *values, uint32_t node)
{
	const struct graph *graph = values->graph;
	if (!node || node >= graph->first_class_node)
		return false;
	if (!values->node || node - values->node > 1) {
		const struct graph_cursor *cursor = find_cursor(graph, node);
		if (!values->node || values->node > node || values->node < cursor->node) {
			values->records.at = cursor->at;
			values->node = cursor->node - 1;
		}
	}
	while (values->node < node && hprof_next(&values->records, &values->item))
		values->node += hprof_is_object(&values->item);
	return hprof_expect(&values->records,
			    values->node == node && values->item.id == graph_id(graph, node),
			    "it changed while it was being read");
}

// NULL if it must come from the file.
static const uint8_t *find_stored(struct value_reader *values, uint32_t node, uint64_t *ret_size)
{
	struct value_store *store = values->store;
	if (!store || node >= values->graph->first_class_node)
		return NULL;
	uint64_t start = store->starts.count ? packed_get(&store->starts, node) : 0,
		 end = store->starts.count ? packed_get(&store->starts, node + 1) : 0;
	if (start < end) {
		*ret_size = end - start - 1;
		return store->bytes.items + start + 1;
	}
	uint32_t class = graph_class_index(values->graph, node);
	if (store->classes[class] != CLASS_STORED) {
		store->classes[class] = CLASS_READ;
		store->turns += node < values->node;
	}
	return NULL;
}

uint64_t reread_size(struct value_reader *values, uint32_t node)
{
	uint64_t size = 0;
	return find_stored(values, node, &size) ? size
	       : reread_object(values, node)	? values->item.end - values->item.body
						: 0;
}

const uint8_t *reread_bytes(struct value_reader *values, uint32_t node, uint64_t offset,
			    size_t size)
{
	uint64_t stored_size = 0;
	const uint8_t *stored = find_stored(values, node, &stored_size);
	if (stored && offset + size <= stored_size)
		return stored + offset;
	return reread_object(values, node)
		       ? hprof_view(&values->records, values->item.body + offset, size)
		       : NULL;
}

uint64_t reread_bits(struct value_reader *values, uint32_t node, uint64_t offset, unsigned size)
{
	const uint8_t *bytes = reread_bytes(values, node, offset, size);
	uint64_t bits = 0;
	for (unsigned i = 0; bytes && i < size; i++)
		bits = bits << 8 | bytes[i];
	return bits;
}

bool reread_number(struct value_reader *values, uint32_t node, const char *name, uint64_t *ret)
{
	const struct graph *graph = values->graph;
	const struct heap_class *class = graph_class(graph, node);
	if (!node || node >= graph->first_class_node || class->kind != CLASS_OF_INSTANCES)
		return false;
	uint64_t offset = 0, end = class->values_size;
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class)) {
		VECTOR_FOR_EACH (field, &class->fields) {
			unsigned size = hprof_value_size(&values->records, field->type);
			offset += size;
			if (field->type == TYPE_REFERENCE ||
			    strcmp(catalog_text(&graph->catalog, field->name), name) != 0)
				continue;
			if (offset > end)
				return false;
			*ret = reread_bits(values, node, offset - size, size);
			return !values->records.error;
		}
	}
	return false;
}
