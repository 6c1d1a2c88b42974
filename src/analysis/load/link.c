#include "analysis/load/link.h"

#include "analysis/graph/id_index.h"
#include "base/containers/pages.h"

struct linking {
	struct id_index index;
	struct packed *references;
	uint32_t *edges;
};

// So that the ids shrink while the edges grow. A neighbour's last load may reach one word in.
static void forget_slice(struct packed *references, struct slice slice)
{
	const struct packed_block *blocks = references->blocks.items;
	size_t start = blocks[slice.start / PACKED_BLOCK].word + 1ULL,
	       end = blocks[(slice.end - 1) / PACKED_BLOCK].word;
	pages_forget(references->words.items + start,
		     subtract_or_zero(end, start) * sizeof(uint64_t));
}

static struct error *find_references(void *context, struct slice slice)
{
	struct linking *linking = context;
	for (size_t at = slice.start; at < slice.end; at += PACKED_BLOCK)
		id_index_find_block(&linking->index, linking->references, at, linking->edges + at);
	forget_slice(linking->references, slice);
	return NULL;
}

static struct error *take_handles(struct graph *graph, const u64_vector *handles)
{
	struct index_map places = { 0 };
	struct error *error = NULL;
	for (uint32_t i = 0; i < handles->count && !error; i++)
		error = index_map_put(&places, handles->items[i], i);
	VECTOR_FOR_EACH (root, &graph->catalog.roots) {
		uint32_t place;
		if (index_map_get(&places, root->handle, &place)) {
			graph->wanted_nodes.items[place] = root->node;
			root->node = 0;
		}
	}
	index_map_deinit(&places);
	return error;
}

static struct error *find_others(struct graph *graph, const struct id_index *index,
				 const struct graph_options *options)
{
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		root->node = id_index_find(index, root->id);
	VECTOR_FOR_EACH (object, &graph->catalog.sized_objects)
		object->node = id_index_find(index, object->id);
	VECTOR_FOR_EACH (owner, &graph->catalog.native_owners)
		owner->node = id_index_find(index, owner->id);
	const u64_vector *wanted = options->wanted;
	for (size_t i = 0; wanted && i < wanted->count; i++)
		TRY(VECTOR_PUSH(
			&graph->wanted_nodes,
			options->wanted_are_handles ? 0 : id_index_find(index, wanted->items[i])));
	return wanted && options->wanted_are_handles ? take_handles(graph, wanted) : NULL;
}

struct error *link_graph(struct graph *graph, struct packed *references,
			 const struct graph_options *options)
{
	// With room for the locals, which become edges too.
	if (!VECTOR_RESERVE(&graph->edges, references->count + graph->catalog.roots.count + 1))
		return error_out_of_memory();
	graph->edges.count = references->count;
	struct linking linking = { .references = references, .edges = graph->edges.items };
	struct error *error = id_index_build(graph, &linking.index);
	if (!error)
		error = workers_sweep(graph->crew, references->count, 4 * SLICE_LENGTH,
				      find_references, &linking);
	packed_deinit(references);
	if (!error)
		error = find_others(graph, &linking.index, options);
	id_index_deinit(&linking.index);
	return error;
}
