#include "analysis/graph/texts.h"

#include "base/unicode.h"
#include "model/thread_name.h"

uint32_t texts_append(struct value_reader *values, uint32_t array, struct text_part part,
		      uint32_t limit, struct buffer *to)
{
	enum field_type type = graph_is_array(values->graph, array)
				       ? graph_class(values->graph, array)->element_type
				       : TYPE_REFERENCE;
	if (type != TYPE_BYTE && type != TYPE_CHAR)
		return 0;
	// Bytes are in the order of the JVM's machine, which the file does not tell.
	enum java_encoding encoding = type == TYPE_CHAR ? UTF_16_BIG
				      : part.is_utf_16	? UTF_16_LITTLE
							: LATIN_1;
	uint64_t width = encoding == LATIN_1 ? 1 : 2, whole = reread_size(values, array),
		 at = min_u64(part.start * width, whole);
	uint64_t length = min_u64((whole - at) / width, part.length),
		 end = at + min_u64(length, limit) * width;
	for (size_t size; at < end; at += size) {
		size = min_u64(end - at, HPROF_MAX_VIEW);
		const uint8_t *bytes = reread_bytes(values, array, at, size);
		if (!bytes)
			break;
		// The two halves of a character stay together.
		if (width == 2 && at + size < end &&
		    bytes[size - (encoding == UTF_16_BIG ? 2 : 1)] >> 2 == 0xd8 >> 2)
			size -= 2;
		unicode_append(to, encoding, bytes, size);
	}
	return (uint32_t)length;
}

static struct error *read_characters(struct value_reader *values,
				     const struct text_request *request, struct names *names)
{
	struct buffer text = { 0 };
	const struct graph *graph = values->graph;
	bool is_wide =
		request->is_utf_16 || graph_class(graph, request->node)->element_type == TYPE_CHAR;
	if (!texts_append(
		    values, request->node,
		    (struct text_part){ .is_utf_16 = request->is_utf_16, .length = UINT32_MAX },
		    MAX_TEXT_BYTES >> is_wide, &text))
		return NULL;
	if (!request->is_thread_name)
		return names_keep(names, &text, request->to);
	struct buffer shown = { .failed = text.failed };
	thread_name_append(&shown, buffer_text(&text));
	buffer_deinit(&text);
	return names_keep(names, &shown, request->to);
}

static int compare_requests(const void *a, const void *b)
{
	const struct text_request *left = a, *right = b;
	return (left->node > right->node) - (left->node < right->node);
}

struct error *texts_read(struct value_reader *values, text_requests *requests, struct names *names)
{
	const struct graph *graph = values->graph;
	VECTOR_SORT(requests, compare_requests);
	VECTOR_FOR_EACH (request, requests) {
		uint32_t array = graph_field(graph, request->node, "value");
		// From JDK 9 on, a string keeps bytes, and its `coder` tells what they mean.
		uint64_t coder = 0;
		request->is_utf_16 =
			array && reread_number(values, request->node, "coder", &coder) && coder;
		request->node = array ? array : request->node;
	}
	VECTOR_SORT(requests, compare_requests);
	VECTOR_FOR_EACH (request, requests)
		hprof_fail(&values->records, read_characters(values, request, names));
	VECTOR_FREE(requests);
	return values->records.error ? error_copy(values->records.error) : NULL;
}
