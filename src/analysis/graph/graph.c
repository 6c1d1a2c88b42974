#include "analysis/graph/graph.h"

#include "base/clock.h"
#include "base/text.h"

#define MEMORY_PER_WORKER (16 * MIB) // of which its buffers take a small part

bool graph_find_slot(const struct graph *graph, const struct heap_class *class, const char *name,
		     uint32_t *ret)
{
	for (*ret = class->kind == CLASS_OF_INSTANCES ? (uint32_t) class->slots.count : 0;
	     (*ret)-- > 0;)
		if (strcmp(catalog_text(&graph->catalog, class->slots.items[*ret].name), name) == 0)
			return true;
	return false;
}

uint32_t graph_field(const struct graph *graph, uint32_t node, const char *name)
{
	uint32_t slot;
	return node && node < graph->first_class_node &&
			       graph_find_slot(graph, graph_class(graph, node), name, &slot)
		       ? graph_slot(graph, node, slot)
		       : 0;
}

uint32_t graph_first_field(const struct graph *graph, uint32_t node, const char *const *names)
{
	uint32_t found = 0;
	for (; *names && !found; names++)
		found = graph_field(graph, node, *names);
	return found;
}

const struct heap_class *graph_super(const struct graph *graph, const struct heap_class *class)
{
	uint32_t index;
	return class->links.count && index_map_get(&graph->catalog.class_by_id,
						   class->links.items[LINK_SUPER].id, &index)
		       ? &graph->catalog.classes.items[index]
		       : NULL;
}

uint32_t graph_loader(const struct graph *graph, const struct heap_class *class)
{
	return class->node ? graph_slot(graph, class->node, LINK_LOADER) : 0;
}

static bool descends_from(const struct graph *graph, const struct heap_class *class,
			  const char *name_end)
{
	for (unsigned depth = 0; class && depth < MAX_ANCESTORS;
	     depth++, class = graph_super(graph, class))
		if (text_ends_with(catalog_text(&graph->catalog, class->name), name_end))
			return true;
	return false;
}

struct error *graph_instances(const struct graph *graph, const char *name_end, u32_vector *ret)
{
	const struct catalog *catalog = &graph->catalog;
	bool *matches = calloc(catalog->classes.count, sizeof(*matches)), any = false;
	if (!matches)
		return error_out_of_memory();
	for (size_t i = 0; i < catalog->classes.count; i++) {
		const struct heap_class *class = &catalog->classes.items[i];
		matches[i] =
			class->kind == CLASS_OF_INSTANCES && descends_from(graph, class, name_end);
		any |= matches[i];
	}
	struct error *error = NULL;
	ret->allowance = graph->allowance;
	for (uint32_t node = 1; any && node < graph->first_class_node && !error;)
		if (matches[graph_class_index(graph, node)])
			error = VECTOR_PUSH(ret, node++);
		else
			node = graph_skip_class(graph, node);
	free(matches);
	return error;
}

const struct heap_root *graph_thread(const struct graph *graph, uint32_t serial)
{
	uint32_t index;
	if (serial == NO_THREAD ||
	    !index_map_get(&graph->thread_by_serial, serial_key(serial), &index))
		return NULL;
	return &graph->catalog.roots.items[index];
}

struct error *graph_add_node(struct graph *graph, uint64_t id, uint32_t class, uint32_t size,
			     size_t edges_end)
{
	TRY(packed_push(&graph->ids, id));
	TRY(packed_push(&graph->classes, class));
	TRY(packed_push(&graph->sizes, size));
	return packed_push(&graph->first_edge, edges_end);
}

struct error *graph_finish_nodes(struct graph *graph)
{
	TRY(packed_finish(&graph->ids));
	TRY(packed_finish(&graph->classes));
	TRY(packed_finish(&graph->sizes));
	TRY(packed_finish(&graph->digests));
	return packed_finish(&graph->first_edge);
}

void graph_init(struct graph *graph, const struct graph_options *options,
		struct allowance *allowance)
{
	struct packed empty = packed_within(allowance);
	uint64_t workers = min_u64(min_u64(options->workers, MAX_CREW),
				   allowance->certain / MEMORY_PER_WORKER);
	*graph = (struct graph){ .ids = empty,
				 .classes = empty,
				 .sizes = empty,
				 .first_edge = empty,
				 .digests = empty,
				 .edges.allowance = allowance,
				 .seed = hash_mix(clock_now()),
				 .heap_count = 1,
				 .cursors.allowance = allowance,
				 .crew = { (unsigned)max_u64(workers, 1), options->cancel },
				 .allowance = allowance };
}

void graph_deinit(struct graph *graph)
{
	catalog_deinit(&graph->catalog);
	packed_deinit(&graph->ids);
	packed_deinit(&graph->classes);
	packed_deinit(&graph->sizes);
	packed_deinit(&graph->first_edge);
	packed_deinit(&graph->digests);
	VECTOR_FREE(&graph->edges);
	VECTOR_FREE(&graph->class_of_mirror);
	VECTOR_FREE(&graph->wanted_nodes);
	VECTOR_FREE(&graph->cursors);
	index_map_deinit(&graph->thread_by_serial);
	hprof_file_close(&graph->file);
}

struct error *graph_open_file(const struct graph *graph, int file, struct hprof_file *ret)
{
	return hprof_file_open(file, graph->crew.workers, graph->allowance->certain / 8,
			       graph->crew.cancel, ret);
}

struct error *graph_truncation(uint64_t size)
{
	return error_create(EXIT_FAILED,
			    "copy it again; or, if its writer was killed or ran out of disk, take "
			    "another dump",
			    "it is truncated at offset %llu", (unsigned long long)size);
}
