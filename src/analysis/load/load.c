// Reads the file once. References stay ids until all objects are known.
#include "analysis/load/load.h"

#include <inttypes.h>
#include <malloc.h>

#include "analysis/graph/collections.h"
#include "analysis/load/anchors.h"
#include "analysis/load/digests.h"
#include "analysis/load/link.h"
#include "analysis/load/origins.h"
#include "analysis/load/segments.h"
#include "analysis/load/shallow.h"

#define MAX_NODES_OR_EDGES (UINT32_MAX - 64 * MIB) // leaves room for the stacks
#define MAX_ROOTS (32 * MIB)
#define ITEMS_PER_CHECK 16384

static bool can_afford(struct loading *loading, uint64_t more_edges)
{
	struct graph *graph = loading->graph;
	uint64_t nodes = graph->ids.count + graph->catalog.classes.count,
		 edges = loading->references.count + more_edges;
	if (max_u64(nodes, edges) > MAX_NODES_OR_EDGES || graph->catalog.roots.count > MAX_ROOTS)
		hprof_fail(&loading->reader,
			   error_create(EXIT_FAILED, "open it in Eclipse MAT",
					"it has more than 4.2 billion objects or references, or "
					"more than 32 Mi roots"));
	else if (!allowance_set_aside(graph->allowance,
				      graph->catalog.bytes_used + loading->buffers_size))
		hprof_fail(&loading->reader, error_out_of_memory());
	hprof_fail(&loading->reader, cancel_poll(graph->crew.cancel));
	return !loading->reader.error;
}

// HotSpot writes classes before their instances, but the format does not promise it.
static void read_catalog_ahead(struct loading *loading)
{
	struct hprof_reader *reader = &loading->reader;
	struct hprof_cursor here = reader->at;
	struct hprof_item item;
	for (uint64_t count = 1; hprof_next(reader, &item) && !item.begins_another_heap; count++) {
		if (!hprof_is_object(&item))
			catalog_add(&loading->graph->catalog, reader, &item);
		if (count % ITEMS_PER_CHECK == 0 || item.end - item.body > KIB)
			can_afford(loading, 0);
	}
	loading->graph->truncated = hprof_forgive_truncation(reader);
	loading->catalog_is_whole = true;
	reader->at = here;
}

static struct heap_class *class_of_instance(struct loading *loading, const struct hprof_item *item)
{
	struct catalog *catalog = &loading->graph->catalog;
	struct hprof_reader *reader = &loading->reader;
	if (catalog->classes.items[loading->class].kind == CLASS_UNUSED &&
	    !catalog_lay_out(catalog, reader, loading->class) && !loading->catalog_is_whole) {
		read_catalog_ahead(loading);
		catalog_lay_out(catalog, reader, loading->class);
	}
	struct heap_class *class = &catalog->classes.items[loading->class];
	if (class->kind == CLASS_UNUSED && loading->graph->truncated) {
		// Its fields were cut off, so its instances are mere bytes.
		heap_class_reset(class, CLASS_OF_INSTANCES);
		class->values_size = class->primitives_size = (uint32_t)(item->end - item->body);
	}
	return hprof_expect(reader, class->kind == CLASS_OF_INSTANCES,
			    "an instance has no class, or the wrong one")
		       ? class
		       : NULL;
}

static struct heap_class *class_of(struct loading *loading, const struct hprof_item *item)
{
	struct catalog *catalog = &loading->graph->catalog;
	struct hprof_reader *reader = &loading->reader;
	uint32_t *primitive = &loading->primitive_arrays[item->type];
	if (item->tag == HPROF_PRIMITIVE_ARRAY && !*primitive)
		*primitive = 1 + catalog_class_by_name(
					 catalog, reader,
					 (char[]){ '[', FIELD_TYPE_LETTERS[item->type], 0 });
	if (item->tag == HPROF_PRIMITIVE_ARRAY)
		loading->class = *primitive - 1;
	else if (item->class_id != loading->class_id || !item->class_id)
		loading->class = catalog_class_by_id(catalog, reader, item->class_id);
	loading->class_id = item->class_id;
	if (reader->error)
		return NULL;
	if (item->tag == HPROF_INSTANCE)
		return class_of_instance(loading, item);
	struct heap_class *class = &catalog->classes.items[loading->class];
	if (class->kind == CLASS_UNUSED) {
		heap_class_reset(class, CLASS_OF_ARRAYS);
		class->element_type = item->type;
	}
	return hprof_expect(reader,
			    class->kind == CLASS_OF_ARRAYS && class->element_type == item->type,
			    "an array has the wrong class")
		       ? class
		       : NULL;
}

static inline void add_reference(struct loading *loading, uint64_t id)
{
	struct error *error = packed_push(&loading->references, id);
	if (error)
		hprof_fail(&loading->reader, error);
}

static void read_references(struct loading *loading, const struct heap_class *class,
			    const struct hprof_item *item)
{
	struct hprof_reader *reader = &loading->reader;
	unsigned id_size = reader->id_size;
	if (item->tag == HPROF_OBJECT_ARRAY &&
	    (item->length <= KIB || can_afford(loading, item->length))) {
		for (uint64_t at = item->body; at < item->end && !reader->error; at += id_size)
			add_reference(loading, hprof_number(reader, at, id_size));
	} else if (item->tag == HPROF_INSTANCE &&
		   hprof_expect(reader, item->end - item->body == class->values_size,
				"an instance does not have its class's fields")) {
		VECTOR_FOR_EACH (slot, &class->slots)
			add_reference(loading,
				      hprof_number(reader, item->body + slot->offset, id_size));
		if (class->is_thread)
			add_reference(loading, 0); // for its stack
	}
}

static void add_object(struct loading *loading, const struct hprof_item *item,
		       const struct hprof_cursor *start)
{
	struct graph *graph = loading->graph;
	struct hprof_reader *reader = &loading->reader;
	const struct heap_class *class = class_of(loading, item);

	if (!class || !hprof_expect(reader, item->id, "an object has the id 0"))
		return;
	note_gap(graph->catalog.classes.items, &loading->previous, item->id, loading->class,
		 item->length);
	loading->id_bits |= item->id;
	if (loading->options->only_classes)
		return;
	uint32_t node = graph_node_count(graph);
	if (takes_cursor(&loading->next_cursor, node, start->offset))
		hprof_fail(reader,
			   VECTOR_PUSH(&graph->cursors, (struct graph_cursor){ *start, node }));
	read_references(loading, class, item);
	// Its size is an array's length for now.
	struct error *error = graph_add_node(graph, item->id, loading->class, item->length,
					     loading->references.count);
	if (!error && loading->options->with_digests)
		error = packed_push(&graph->digests, digest_of(reader, class, item));
	if (error)
		hprof_fail(reader, error);
}

static void find_last_heap(struct loading *loading, struct hprof_cursor start)
{
	struct graph *graph = loading->graph;
	struct hprof_item item;
	for (loading->reader.at = start; hprof_next(&loading->reader, &item);
	     start = loading->reader.at) {
		if (item.begins_another_heap) {
			loading->later_heap = start.offset;
			graph->heap_count++;
		}
		loading->reader.at.offset = max_u64(item.end, loading->reader.at.segment_end);
		hprof_fail(&loading->reader, cancel_poll(graph->crew.cancel));
	}
}

static void note_end(struct loading *loading)
{
	struct graph *graph = loading->graph;
	struct gzip_reader *gzip = graph->file.gzip;
	uint64_t tail = gzip ? gzip_reader_tail_offset(gzip) : 0;
	graph->truncated |= hprof_forgive_truncation(&loading->reader);
	if (tail && graph->truncated)
		hprof_fail(&loading->reader,
			   error_create(EXIT_FAILED, "copy it again, or take another dump",
					"its gzip data is corrupt at offset %" PRIu64
					": no member begins there",
					tail));
	graph->truncated |= gzip && gzip_reader_is_cut(gzip);
	graph->has_tail = tail || loading->reader.has_tail;
}

static void read_items(struct loading *loading)
{
	struct graph *graph = loading->graph;
	struct hprof_reader *reader = &loading->reader;
	struct hprof_cursor start = reader->at;
	struct hprof_item item;
	struct segments segments;
	hprof_fail(reader, segments_init(&segments, loading));
	loading->buffers_size = segments_size(&segments);
	for (uint64_t count = 1; hprof_next(reader, &item); count++, start = reader->at) {
		if (item.begins_another_heap && !reader->first_heap) {
			find_last_heap(loading, start);
			break;
		}
		if (hprof_is_object(&item)) {
			add_object(loading, &item, &start);
		} else if (!item.in_segment && item.tag == HPROF_SEGMENT && segments.limit) {
			hprof_fail(reader, segments_take(&segments));
			can_afford(loading, 0);
		} else if (!loading->catalog_is_whole) {
			catalog_add(&graph->catalog, reader, &item);
		}
		if (count % ITEMS_PER_CHECK == 0 || item.end - item.body > 16 * KIB)
			can_afford(loading, 0);
	}
	segments_deinit(&segments);
	loading->buffers_size = 0;
	note_end(loading);
}

static void add_class_nodes(struct loading *loading)
{
	struct graph *graph = loading->graph;
	struct hprof_reader *reader = &loading->reader;
	uint32_t mirror_class = catalog_class_by_name(&graph->catalog, reader, "java/lang/Class");
	graph->first_class_node = graph_node_count(graph);
	VECTOR_FOR_EACH (class, &graph->catalog.classes) {
		if (!class->links.count || reader->error)
			continue;
		VECTOR_FOR_EACH (link, &class->links)
			add_reference(loading, link->id);
		class->node = graph_node_count(graph);
		hprof_fail(reader, graph_add_node(graph, class->id, mirror_class, 0,
						  loading->references.count));
		hprof_fail(reader, VECTOR_PUSH(&graph->class_of_mirror,
					       (uint32_t)(class - graph->catalog.classes.items)));
	}
	graph->first_stack_node = graph_node_count(graph);
	hprof_fail(reader, graph_finish_nodes(graph));
	hprof_fail(reader, packed_finish(&loading->references));
	can_afford(loading, 0);
}

static struct error *open_reader(struct loading *loading, int file)
{
	struct hprof_file *opened = &loading->graph->file;
	TRY(graph_open_file(loading->graph, file, opened));
	uint8_t first;
	size_t count;
	TRY(input_read(opened->input, 0, &first, 1, &count));
	if (!count && opened->gzip && gzip_reader_is_cut(opened->gzip))
		return graph_truncation(opened->size);
	hprof_reader_init(&loading->reader, opened->input);
	return NULL;
}

static struct error *load(struct loading *loading, int file)
{
	struct graph *graph = loading->graph;
	TRY(open_reader(loading, file));
	TRY(packed_push(&graph->first_edge, 0));
	TRY(graph_add_node(graph, 0, 0, 0, 0));
	TRY(packed_push(&graph->digests, 0));
	graph->time = loading->reader.time;
	graph->id_size = loading->reader.id_size;
	loading->reader.first_heap = graph->first_heap;
	read_items(loading);
	hprof_file_settle(&graph->file);
	malloc_trim(0); // the workers' buffers would stay resident through the analysis
	if (loading->later_heap && !loading->reader.error)
		return NULL;
	add_class_nodes(loading);
	if (loading->reader.error)
		return hprof_reader_finish(&loading->reader);
	if (!loading->id_bits && graph->truncated)
		return graph_truncation(graph->file.size);
	if (graph_node_count(graph) == 1)
		return error_create(EXIT_FAILED, "take another dump", "it holds no objects");
	VECTOR_FOR_EACH (class, &graph->catalog.classes)
		loading->id_bits |= class->node ? class->id : 0;
	graph->id_shift = (unsigned)__builtin_ctzll(loading->id_bits);
	collections_set_roles(graph);
	TRY(link_graph(graph, &loading->references, loading->options));
	TRY(shallow_sizes_set(graph));
	TRY(origins_set(graph));
	return anchor_graph(graph);
}

// Of the heaps in the file from `first_heap` on. Gives the offset of the last, if that is another.
static struct error *load_from(int file, const struct graph_options *options,
			       struct allowance *allowance, uint64_t *first_heap, struct graph *ret)
{
	graph_init(ret, options, allowance);
	ret->first_heap = *first_heap;
	struct loading loading = { .graph = ret,
				   .options = options,
				   .references = packed_within(allowance) };
	struct error *error = load(&loading, file);
	packed_deinit(&loading.references);
	*first_heap = loading.later_heap;
	return error_first(error, hprof_reader_finish(&loading.reader));
}

struct error *graph_load(int file, const struct graph_options *options, struct allowance *allowance,
			 struct graph *ret)
{
	uint64_t last_heap = 0;
	TRY(load_from(file, options, allowance, &last_heap, ret));
	if (!last_heap)
		return NULL;
	uint32_t heap_count = ret->heap_count;
	graph_deinit(ret);
	struct error *error = load_from(file, options, allowance, &last_heap, ret);
	ret->heap_count = heap_count;
	return error;
}
