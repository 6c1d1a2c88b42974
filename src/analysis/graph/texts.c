#include "analysis/graph/texts.h"

#include "analysis/graph/values.h"
#include "base/unicode.h"

static struct error *read_characters(struct rereading *rereading,
				     const struct text_request *request, struct names *names)
{
	const struct hprof_item *item = &rereading->item;
	if (!reread_object(rereading, request->node) || item->tag != HPROF_PRIMITIVE_ARRAY ||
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
		// From JDK 9 on, a string keeps bytes, and its `coder` tells what they mean.
		uint64_t coder = 0;
		request->is_utf_16 =
			array && reread_number(&rereading, request->node, "coder", &coder) && coder;
		request->node = array ? array : request->node;
	}
	VECTOR_SORT(requests, compare_requests);
	VECTOR_FOR_EACH (request, requests)
		hprof_fail(&graph->reader, read_characters(&rereading, request, names));
	VECTOR_FREE(requests);
	return graph->reader.error ? error_copy(graph->reader.error) : NULL;
}
