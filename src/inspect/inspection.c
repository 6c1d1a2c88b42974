#include "inspect/inspection.h"

#include "analysis/graph/literals.h"
#include "analysis/graph/value_store.h"
#include "base/phrase.h"

// A smaller dump is read in a fraction of a second.
#define MANY_OBJECTS 1000000
#define LARGE_FILE (64 * MIB)

struct error *inspection_open(struct inspection *inspection, const struct heap_input *input,
			      const struct heap_options *options)
{
	struct open_heap *heap = &inspection->heap;
	struct heap_options loading = *options;
	loading.index.will_be_kept = true;
	TRY(open_heap_explain(heap, open_heap_load(input->file, &loading, heap)));
	inspection->file = heap_file_of(input, &heap->graph);
	struct value_reader values = value_reader_open(&heap->graph);
	inspection->is_redacted = fields_are_redacted(&values);
	TRY(value_reader_close(&values));
	return value_store_init(&inspection->store, &heap->graph);
}

void inspection_close(struct inspection *inspection)
{
	value_store_deinit(&inspection->store);
	open_heap_close(&inspection->heap);
}

struct error *inspection_find_ways(struct inspection *inspection)
{
	return open_heap_explain(&inspection->heap, open_heap_find_all_ways(&inspection->heap));
}

void inspection_keep(struct inspection *inspection, struct kept_index *ret)
{
	*ret = (struct kept_index){ 0 };
	if (graph_node_count(&inspection->heap.graph) >= MANY_OBJECTS ||
	    inspection->file.size >= LARGE_FILE)
		error_discard(open_heap_keep(&inspection->heap, ret));
}

struct viewer inspection_viewer(struct inspection *inspection, struct names *texts)
{
	struct viewer viewer = viewer_of(&inspection->heap.graph, texts);
	viewer.is_redacted = inspection->is_redacted || inspection->hides_values;
	viewer.hides_values = inspection->hides_values;
	viewer.values.store = &inspection->store;
	return viewer;
}

struct error *inspection_resolve(struct inspection *inspection, struct value_reader *values,
				 const char *question, struct subject *ret)
{
	return question_resolve(&inspection->heap, values, question,
				inspection->is_redacted || inspection->hides_values, ret);
}

static struct error *write_bytes(struct value_reader *values, uint32_t array, struct text_sink sink)
{
	uint64_t whole = reread_size(values, array);
	for (uint64_t at = 0; at < whole; at += HPROF_MAX_VIEW) {
		size_t size = min_u64(whole - at, HPROF_MAX_VIEW);
		const uint8_t *bytes = reread_bytes(values, array, at, size);
		if (!bytes)
			break;
		TRY(cancel_poll(values->graph->crew.cancel));
		TRY(sink.write(sink.context,
			       &(struct buffer){ .bytes = (uint8_t *)bytes, .size = size }));
	}
	return NULL;
}

static struct error *write_raw(struct value_reader *values, struct field value, struct buffer *text,
			       struct text_sink sink)
{
	uint32_t node = value.type == TYPE_REFERENCE ? (uint32_t)value.bits : 0;
	enum field_type type = graph_is_array(values->graph, node)
				       ? graph_class(values->graph, node)->element_type
				       : TYPE_REFERENCE;
	if (type != TYPE_REFERENCE && type != TYPE_CHAR)
		return write_bytes(values, node, sink);
	enum literal literal = TEXT_LITERAL;
	if (type == TYPE_REFERENCE)
		literal = literal_read_whole(values, &value, text);
	else if (texts_append(values, node, (struct text_part){ .length = UINT32_MAX },
			      MAX_WHOLE_LENGTH, text) > MAX_WHOLE_LENGTH)
		literal = CUT_TEXT_LITERAL;
	if (literal == CUT_TEXT_LITERAL)
		return error_create(EXIT_FAILED, "name a string's .value, for its bytes",
				    "it has more than %s characters",
				    phrase_count(MAX_WHOLE_LENGTH).text);
	if (literal != TEXT_LITERAL)
		return error_create(EXIT_FAILED, "leave out --raw, to see what it is",
				    "it is no string and no array of primitives");
	TRY(buffer_check(text));
	return values->records.error ? NULL : sink.write(sink.context, text);
}

struct error *inspection_write_raw(struct inspection *inspection, const char *question,
				   struct text_sink sink)
{
	if (inspection->is_redacted)
		return error_create(EXIT_FAILED, "take a dump without --redact",
				    "the dump is redacted, so its values are gone");
	struct value_reader values = value_reader_open(&inspection->heap.graph);
	struct subject subject;
	struct buffer text = { 0 };
	values.store = &inspection->store;
	struct error *error = inspection_resolve(inspection, &values, question, &subject);
	if (!error)
		error = write_raw(&values, subject.value, &text, sink);
	VECTOR_FREE(&subject.classes);
	buffer_deinit(&text);
	return open_heap_explain(&inspection->heap,
				 error_first(error, value_reader_close(&values)));
}
