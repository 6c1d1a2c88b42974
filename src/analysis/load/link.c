#include "analysis/load/link.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/pages.h"
#include "base/workers.h"

#define CHUNK (64 * KIB)
#define NEIGHBOUR_BITS 5
#define LOOK_AHEAD 16

// A hash table of nodes, keyed by their ids.
struct table {
	_Atomic uint32_t *slots;
	uint64_t size, home_count;
	uint64_t factor;
	unsigned shift;
	const uint64_t *ids;
};

struct linking {
	struct table table;
	uint32_t node_count;
	u64_vector *references;
	_Atomic uint64_t next_chunk;
};

// Neighbours in the heap get neighbouring slots, which spares most cache misses.
static inline uint64_t home_of(const struct table *table, uint64_t id)
{
	uint64_t key = id >> table->shift, hash = (key >> NEIGHBOUR_BITS) * table->factor;
	hash = (hash ^ hash >> 32) * table->factor;
	return ((hash >> 33) * table->home_count >> 31) + key % (1 << NEIGHBOUR_BITS);
}

static inline uint32_t find(const struct table *table, uint64_t id)
{
	if (!id)
		return 0;
	for (uint64_t at = home_of(table, id);; at = at + 1 < table->size ? at + 1 : 0) {
		uint32_t node = atomic_load_explicit(&table->slots[at], memory_order_relaxed);
		if (!node || table->ids[node] == id)
			return node;
	}
}

static inline bool insert(const struct table *table, uint32_t node)
{
	uint64_t id = table->ids[node];
	for (uint64_t at = home_of(table, id);; at = at + 1 < table->size ? at + 1 : 0) {
		uint32_t other = atomic_load_explicit(&table->slots[at], memory_order_relaxed);
		if (!other && atomic_compare_exchange_strong(&table->slots[at], &other, node))
			return true;
		if (table->ids[other] == id)
			return false;
	}
}

static bool claim_chunk(struct linking *linking, uint64_t count, struct address_range *ret)
{
	ret->start = linking->next_chunk++ * CHUNK;
	ret->end = min_u64(ret->start + CHUNK, count);
	return ret->start < count;
}

static struct error *insert_nodes(void *context, unsigned worker, const struct cancel *cancel)
{
	(void)worker;
	struct linking *linking = context;
	const struct table table = linking->table;
	for (struct address_range chunk; claim_chunk(linking, linking->node_count, &chunk);) {
		TRY(cancel_poll(cancel));
		for (uint64_t node = max_u64(chunk.start, 1); node < chunk.end; node++) {
			if (node + LOOK_AHEAD < chunk.end)
				__builtin_prefetch((const void *)&table.slots[home_of(
							   &table, table.ids[node + LOOK_AHEAD])],
						   1);
			if (!insert(&table, (uint32_t)node))
				return error_create(
					EXIT_FAILED, "copy it again, or take another dump",
					"it is corrupt: two objects have the id 0x%" PRIx64,
					table.ids[node]);
		}
	}
	return NULL;
}

// Each chunk's nodes go to the first half of its own memory.
static struct error *find_references(void *context, unsigned worker, const struct cancel *cancel)
{
	(void)worker;
	struct linking *linking = context;
	const struct table table = linking->table;
	uint64_t *ids = linking->references->items;
	for (struct address_range chunk;
	     claim_chunk(linking, linking->references->count, &chunk);) {
		TRY(cancel_poll(cancel));
		uint32_t *to = (uint32_t *)(ids + chunk.start);
		for (uint64_t i = chunk.start; i < chunk.end; i++) {
			if (i + LOOK_AHEAD < chunk.end)
				__builtin_prefetch(
					(const void *)&table
						.slots[home_of(&table, ids[i + LOOK_AHEAD])]);
			*to++ = find(&table, ids[i]);
		}
	}
	return NULL;
}

static void adopt_edges(struct graph *graph, u64_vector *references)
{
	uint32_t *edges = (uint32_t *)references->items;
	size_t count = references->count;
	for (size_t start = CHUNK; start < count; start += CHUNK)
		memmove(edges + start, references->items + start,
			min_u64(CHUNK, count - start) * sizeof(*edges));
	uint32_t *shrunk = realloc(edges, (count + 1) * sizeof(*edges));
	graph->edges =
		(u32_vector){ .items = shrunk ? shrunk : edges, .count = count, .capacity = count };
	*references = (u64_vector){ 0 };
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

static struct error *find_others(struct graph *graph, const struct table *table,
				 const struct graph_options *options)
{
	VECTOR_FOR_EACH (root, &graph->catalog.roots)
		root->node = find(table, root->id);
	VECTOR_FOR_EACH (object, &graph->catalog.sized_objects) {
		uint32_t node = graph->exact_sizes ? find(table, object->id) : 0;
		if (node)
			graph->sizes.items[node] =
				(uint32_t)(align_up(object->size, graph->catalog.alignment) /
					   SIZE_UNIT);
	}
	const u64_vector *wanted = options->wanted;
	for (size_t i = 0; wanted && i < wanted->count; i++)
		TRY(VECTOR_PUSH(&graph->wanted_nodes,
				options->wanted_are_handles ? 0 : find(table, wanted->items[i])));
	return wanted && options->wanted_are_handles ? take_handles(graph, wanted) : NULL;
}

struct error *link_graph(struct graph *graph, u64_vector *references,
			 const struct graph_options *options)
{
	uint32_t count = graph_node_count(graph);
	// The factor is unforeseeable, so that no file can be made to collide.
	struct linking linking = { .table = { .home_count = 2 * (uint64_t)count,
					      .size = 2 * (uint64_t)count + (1 << NEIGHBOUR_BITS),
					      .factor = (clock_now() * 0x9e3779b97f4a7c15ULL) | 1,
					      .shift = graph->id_shift,
					      .ids = graph->ids.items },
				   .node_count = count,
				   .references = references };
	linking.table.slots = pages_allocate(linking.table.size, sizeof(uint32_t));
	if (!linking.table.slots)
		return error_out_of_memory();
	unsigned workers = count > CHUNK || references->count > CHUNK ? options->workers : 0;
	struct error *error = workers_run(workers, insert_nodes, &linking, graph->cancel);
	linking.next_chunk = 0;
	if (!error)
		error = workers_run(workers, find_references, &linking, graph->cancel);
	if (!error) {
		adopt_edges(graph, references);
		error = find_others(graph, &linking.table, options);
	}
	free((void *)linking.table.slots);
	return error;
}
