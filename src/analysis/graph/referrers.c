#include "analysis/graph/referrers.h"

static uint32_t holder_of(const struct graph *graph, uint32_t edge)
{
	uint32_t low = 0;
	for (uint32_t high = graph_node_count(graph); high - low > 1;) {
		uint32_t middle = low + (high - low) / 2;
		*(graph_first_edge(graph, middle) <= edge ? &low : &high) = middle;
	}
	return low;
}

struct error *referrers_find(const struct graph *graph, uint32_t node, size_t limit,
			     referrer_vector *ret, uint64_t *ret_count)
{
	const uint32_t *edges = graph->edges.items;
	*ret_count = 0;
	for (uint32_t edge = 0, end = graph_first_edge(graph, graph->first_stack_node); edge < end;
	     edge++) {
		if (edges[edge] != node || ++*ret_count > limit)
			continue;
		uint32_t holder = holder_of(graph, edge);
		TRY(VECTOR_PUSH(ret,
				(struct referrer){
					.node = holder,
					.slot = edge - graph_first_edge(graph, holder),
					.is_strong = edge >= graph_edges_begin(graph, holder) }));
	}
	return NULL;
}
