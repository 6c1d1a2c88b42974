#include "analysis/graph/texts.h"

#include "base/unicode.h"

struct rereading {
	struct graph *graph;
	uint32_t node; // whose record `item` is, or 0
	struct hprof_item item;
};

static bool seek_object(struct rereading *rereading, uint32_t node)
{
	struct graph *graph = rereading->graph;
	if (!node || node >= graph->first_class_node)
		return false;
	uint32_t cursor = (node - 1) / NODES_PER_CURSOR;
	if (rereading->node > node || rereading->node <= cursor * NODES_PER_CURSOR) {
		graph->reader.at = graph->cursors.items[cursor];
		rereading->node = cursor * NODES_PER_CURSOR;
	}
	while (rereading->node < node && hprof_next(&graph->reader, &rereading->item))
		rereading->node += hprof_is_object(&rereading->item);
	return hprof_expect(&graph->reader,
			    rereading->node == node && rereading->item.id == graph->ids.items[node],
			    "it changed while it was being read");
}

// From JDK 9 on, a string keeps bytes, and its `coder` tells what they mean.
static bool is_utf_16(struct rereading *rereading, uint32_t string)
{
	struct graph *graph = rereading->graph;
	uint64_t offset = 0;
	VECTOR_FOR_EACH (field, &graph_class(graph, string)->fields) {
		if (strcmp(catalog_text(&graph->catalog, field->name), "coder") == 0)
			return seek_object(rereading, string) &&
			       hprof_number(&graph->reader, rereading->item.body + offset, 1) != 0;
		offset += hprof_value_size(&graph->reader, field->type);
	}
	return false;
}

static struct error *read_characters(struct rereading *rereading,
				     const struct text_request *request, struct names *names)
{
	const struct hprof_item *item = &rereading->item;
	if (!seek_object(rereading, request->node) || item->tag != HPROF_PRIMITIVE_ARRAY ||
	    (item->type != TYPE_BYTE && item->type != TYPE_CHAR))
		return NULL;
	size_t size = min_u64(item->end - item->body, MAX_TEXT_BYTES);
	const uint8_t *bytes = hprof_view(&rereading->graph->reader, item->body, size);
	// Bytes are in the order of the JVM's machine, which the file does not tell.
	enum java_encoding encoding = item->type == TYPE_CHAR ? UTF_16_BIG
				      : request->is_utf_16    ? UTF_16_LITTLE
							      : LATIN_1;
	struct buffer text = { 0 };
	if (bytes)
		unicode_append(&text, encoding, bytes, size);
	return names_keep(names, &text, request->to);
}

static int compare_requests(const void *a, const void *b)
{
	const struct text_request *left = a, *right = b;
	return (left->node > right->node) - (left->node < right->node);
}

struct error *texts_read(struct graph *graph, text_requests *requests, struct names *names)
{
	struct rereading rereading = { .graph = graph };
	VECTOR_SORT(requests, compare_requests);
	VECTOR_FOR_EACH (request, requests) {
		uint32_t array = graph_field(graph, request->node, "value");
		request->is_utf_16 = array && is_utf_16(&rereading, request->node);
		request->node = array ? array : request->node;
	}
	VECTOR_SORT(requests, compare_requests);
	VECTOR_FOR_EACH (request, requests)
		hprof_fail(&graph->reader, read_characters(&rereading, request, names));
	VECTOR_FREE(requests);
	return graph->reader.error ? error_copy(graph->reader.error) : NULL;
}
