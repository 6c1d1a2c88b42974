#include "analysis/graph/value_store.h"

#include "base/log.h"
#include "base/phrase.h"

#define MOST_TURNS 200
#define LARGEST_RECORD KIB
#define SELECTIVE_FILLS 3 // after which all classes are copied

struct error *value_store_init(struct value_store *store, const struct graph *graph)
{
	*store = (struct value_store){ .classes = calloc(graph->catalog.classes.count + 1,
							 sizeof(*store->classes)),
				       .starts = packed_within(graph->allowance),
				       .bytes.allowance = graph->allowance };
	return store->classes ? NULL : error_out_of_memory();
}

static void empty(struct value_store *store)
{
	packed_deinit(&store->starts);
	store->starts = packed_within(store->bytes.allowance);
	VECTOR_FREE(&store->bytes);
}

void value_store_deinit(struct value_store *store)
{
	empty(store);
	free(store->classes);
}

static bool has_primitives(const struct heap_class *class)
{
	return class->kind == CLASS_OF_ARRAYS ? class->element_type != TYPE_REFERENCE
					      : class->primitives_size > 0;
}

static struct error *copy_record(struct value_reader *values, uint32_t node)
{
	struct value_store *store = values->store;
	uint64_t size = reread_object(values, node) ? values->item.end - values->item.body : 0;
	const uint8_t *bytes = size && size <= LARGEST_RECORD
				       ? hprof_view(&values->records, values->item.body, size)
				       : NULL;
	if (values->records.error)
		return error_copy(values->records.error);
	if (size > LARGEST_RECORD)
		return NULL;
	if (!VECTOR_RESERVE(&store->bytes, store->bytes.count + 1 + size))
		return error_out_of_memory();
	if (bytes)
		memcpy(store->bytes.items + store->bytes.count + 1, bytes, size);
	store->bytes.count += 1 + size;
	return NULL;
}

static struct error *fill(struct value_reader *values)
{
	const struct graph *graph = values->graph;
	struct value_store *store = values->store;
	TRY(packed_push(&store->starts, 0));
	for (uint32_t node = 1; node < graph->first_class_node; node++) {
		TRY(graph_poll(graph, node));
		TRY(packed_push(&store->starts, store->bytes.count));
		uint32_t class = graph_class_index(graph, node);
		if (store->classes[class] && has_primitives(&graph->catalog.classes.items[class]))
			TRY(copy_record(values, node));
	}
	TRY(packed_push(&store->starts, store->bytes.count));
	return packed_finish(&store->starts);
}

struct error *value_store_update(struct value_reader *values)
{
	struct value_store *store = values->store;
	if (store->turns < MOST_TURNS)
		return NULL;
	store->turns = 0;
	store->fill_count++;
	for (size_t class = 0; class < values->graph->catalog.classes.count; class ++)
		if (store->classes[class] || store->fill_count > SELECTIVE_FILLS)
			store->classes[class] = CLASS_STORED;
	empty(store);
	struct value_reader pass = value_reader_open_for_pass(values->graph);
	pass.store = store;
	struct error *error = fill(&pass);
	error = error_first(error, value_reader_close(&pass));
	log_note("copied %s of values to memory", phrase_size(store->bytes.count).text);
	if (error)
		empty(store);
	// Without the memory, the file still serves.
	if (error == error_out_of_memory())
		return NULL;
	for (size_t class = 0; error && class < values->graph->catalog.classes.count; class ++)
		store->classes[class] = CLASS_UNREAD;
	return error;
}
