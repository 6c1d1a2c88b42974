#include "analysis/graph/referrers.h"

// Each worker has a share of the edges, and its own place in each bucket.
struct sorting {
	struct referrer_index *index;
	size_t bucket_count, share;
	uint32_t *places; // by share and bucket; at first they are counts
};

static uint32_t *places_of(const struct sorting *sorting, struct slice slice)
{
	return sorting->places + slice.start / sorting->share * sorting->bucket_count;
}

static struct error *count_edges(void *context, struct slice slice)
{
	const struct sorting *sorting = context;
	const uint32_t *targets = sorting->index->graph->edges.items;
	uint32_t *counts = places_of(sorting, slice);
	for (size_t edge = slice.start; edge < slice.end; edge++)
		if (targets[edge])
			counts[targets[edge] / NODES_PER_BUCKET]++;
	return NULL;
}

static struct error *place_edges(void *context, struct slice slice)
{
	const struct sorting *sorting = context;
	const uint32_t *targets = sorting->index->graph->edges.items;
	uint32_t *places = places_of(sorting, slice), *edges = sorting->index->edges;
	for (size_t edge = slice.start; edge < slice.end; edge++)
		if (targets[edge])
			edges[places[targets[edge] / NODES_PER_BUCKET]++] = (uint32_t)edge;
	return NULL;
}

static struct error *sort_edges(struct sorting *sorting, size_t edge_count)
{
	struct referrer_index *index = sorting->index;
	const struct graph *graph = index->graph;
	TRY(workers_sweep(graph->crew, edge_count, sorting->share, count_edges, sorting));
	uint32_t placed = 0;
	for (size_t bucket = 0; bucket < sorting->bucket_count; bucket++) {
		for (size_t worker = 0; worker < graph->crew.workers; worker++) {
			uint32_t *place = &sorting->places[worker * sorting->bucket_count + bucket],
				 count = *place;
			*place = placed;
			placed += count;
		}
		index->starts[bucket + 1] = placed;
	}
	index->edges = allowance_allocate(graph->allowance, placed, sizeof(*index->edges));
	return index->edges ? workers_sweep(graph->crew, edge_count, sorting->share, place_edges,
					    sorting)
			    : error_out_of_memory();
}

struct error *referrer_index_build(const struct graph *graph, struct referrer_index *ret)
{
	size_t edge_count = graph_first_edge(graph, graph->first_stack_node),
	       bucket_count = divide_up(graph_node_count(graph), NODES_PER_BUCKET);
	*ret = (struct referrer_index){
		.graph = graph,
		.starts = allowance_allocate(graph->allowance, bucket_count + 1, sizeof(uint32_t))
	};
	struct sorting sorting = { .index = ret,
				   .bucket_count = bucket_count,
				   .share = edge_count / graph->crew.workers + 1,
				   .places = allowance_allocate(graph->allowance,
								bucket_count * graph->crew.workers,
								sizeof(uint32_t)) };
	struct error *error = ret->starts && sorting.places ? sort_edges(&sorting, edge_count)
							    : error_out_of_memory();
	graph_free(graph, sorting.places);
	return error;
}

void referrer_index_deinit(struct referrer_index *index)
{
	graph_free(index->graph, index->starts);
	graph_free(index->graph, index->edges);
	*index = (struct referrer_index){ 0 };
}

struct error *referrer_index_find(const struct referrer_index *index, uint32_t node, size_t limit,
				  referrer_vector *ret, uint64_t *ret_count)
{
	const struct graph *graph = index->graph;
	const uint32_t *bucket = &index->starts[node / NODES_PER_BUCKET];
	*ret_count = 0;
	for (uint32_t at = bucket[0]; at < bucket[1]; at++) {
		uint32_t edge = index->edges[at];
		if (graph->edges.items[edge] != node || ++*ret_count > limit)
			continue;
		uint32_t source = (uint32_t)packed_find_last_within(&graph->first_edge, edge);
		TRY(VECTOR_PUSH(ret,
				(struct referrer){
					.node = source,
					.slot = edge - graph_first_edge(graph, source),
					.is_strong = edge >= graph_edges_begin(graph, source) }));
	}
	return NULL;
}
