// Semi-NCA (Georgiadis, Tarjan and Werneck, 2006), without recursion. A vertex is a node's number
// in depth-first order. The arrays change their meaning from stage to stage, to save memory.
#include "analysis/passes/dominators.h"

#include "base/pages.h"

// An edge to an earlier vertex. Others are dealt with as they are found.
struct back_edge {
	uint32_t from, next;
};

struct work {
	const struct graph *graph;
	uint32_t count;
	uint32_t *nodes; // by vertex, as all that follow
	union {
		uint32_t *parents, *dominators;
	};
	union {
		uint32_t *semis, *weights;
	};
	union {
		uint32_t *first_back_edges, *free_places, *ends;
	};
	union {
		uint32_t *next_edges, *ancestors, *jumps, *places;
	};
	union {
		uint32_t *vertex_by_node, *labels, *depths, *node_by_place;
	};
	VECTOR(struct back_edge) back_edges; // counted from 1
};

static inline uint32_t enter(struct work *work, uint32_t node, uint32_t parent)
{
	uint32_t vertex = work->count++;
	work->vertex_by_node[node] = vertex;
	work->nodes[vertex] = node;
	work->parents[vertex] = work->semis[vertex] = parent;
	work->next_edges[vertex] = graph_edges_begin(work->graph, node);
	return vertex;
}

static inline struct error *meet_again(struct work *work, uint32_t from, uint32_t to)
{
	if (from <= to) {
		work->semis[to] = (uint32_t)min_u64(work->semis[to], from);
		return NULL;
	}
	if (!work->semis[to]) // it cannot get lower
		return NULL;
	TRY(VECTOR_PUSH(&work->back_edges, (struct back_edge){ from, work->first_back_edges[to] }));
	work->first_back_edges[to] = (uint32_t)work->back_edges.count;
	return work->back_edges.count < UINT32_MAX ? NULL : error_out_of_memory();
}

static struct error *search(struct work *work, uint32_t root)
{
	const struct graph *graph = work->graph;
	for (uint32_t vertex = enter(work, root, 0); vertex;) {
		uint32_t node = work->nodes[vertex], end = graph_edges_end(graph, node);
		uint32_t edge = work->next_edges[vertex], unseen = 0;
		// The edge to the class counts as one past the others.
		for (; edge <= end && !unseen; edge++) {
			uint32_t target = edge < end ? graph->edges.items[edge]
						     : graph_class(graph, node)->edge;
			if (target && work->vertex_by_node[target])
				TRY(meet_again(work, vertex, work->vertex_by_node[target]));
			else
				unseen = target;
		}
		work->next_edges[vertex] = edge;
		vertex = unseen ? enter(work, unseen, vertex) : work->parents[vertex];
		if (unseen)
			TRY(graph_poll(graph, vertex));
	}
	return NULL;
}

// The least semidominator on the way up from `vertex` while above `limit`. Halves that way.
static inline uint32_t evaluate(struct work *work, uint32_t vertex, uint32_t limit)
{
	uint32_t least = UINT32_MAX, *labels = work->labels, *ancestors = work->ancestors;
	for (; vertex > limit; vertex = ancestors[vertex]) {
		uint32_t ancestor = ancestors[vertex];
		if (ancestor > limit) {
			labels[vertex] = (uint32_t)min_u64(labels[vertex], labels[ancestor]);
			ancestors[vertex] = ancestors[ancestor];
		}
		least = (uint32_t)min_u64(least, labels[vertex]);
	}
	return least;
}

static struct error *find_semidominators(struct work *work)
{
	for (uint32_t vertex = work->count - 1; vertex > 0; vertex--) {
		TRY(graph_poll(work->graph, vertex));
		uint32_t semi = work->semis[vertex];
		for (uint32_t edge = work->first_back_edges[vertex]; edge && semi;
		     edge = work->back_edges.items[edge - 1].next)
			semi = (uint32_t)min_u64(
				semi,
				evaluate(work, work->back_edges.items[edge - 1].from, vertex));
		work->labels[vertex] = work->semis[vertex] = semi;
		work->ancestors[vertex] = work->parents[vertex];
	}
	VECTOR_FREE(&work->back_edges);
	return NULL;
}

// Climbing one dominator at a time would be quadratic for a long list of shared items. With
// skew-binary jumps (Myers, 1983) each climb is logarithmic.
static void find_dominators(struct work *work)
{
	uint32_t *jumps = work->jumps, *depths = work->depths;
	jumps[0] = depths[0] = 0;
	for (uint32_t vertex = 1; vertex < work->count; vertex++) {
		uint32_t above = work->parents[vertex], semi = work->semis[vertex];
		while (above > semi)
			above = jumps[above] > semi ? jumps[above] : work->dominators[above];
		uint32_t far = jumps[above];
		bool evenly = depths[above] - depths[far] == depths[far] - depths[jumps[far]];
		work->dominators[vertex] = above;
		jumps[vertex] = evenly ? jumps[far] : above;
		depths[vertex] = depths[above] + 1;
	}
}

// A dominator comes before what it dominates, so two sweeps place every subtree.
static void place_vertices(struct work *work)
{
	for (uint32_t vertex = 0; vertex < work->count; vertex++)
		work->weights[vertex] = 1;
	for (uint32_t vertex = work->count - 1; vertex > 0; vertex--)
		work->weights[work->dominators[vertex]] += work->weights[vertex];
	work->places[0] = 0;
	work->free_places[0] = 1;
	for (uint32_t vertex = 1; vertex < work->count; vertex++) {
		uint32_t place = work->free_places[work->dominators[vertex]];
		work->free_places[work->dominators[vertex]] += work->weights[vertex];
		work->places[vertex] = place;
		work->free_places[vertex] = place + 1;
	}
	for (uint32_t vertex = 0; vertex < work->count; vertex++) {
		uint32_t place = work->places[vertex];
		work->node_by_place[place] = work->nodes[vertex];
		work->ends[place] = place + work->weights[vertex];
	}
}

static struct error *solve(struct work *work)
{
	VECTOR_FOR_EACH (root, &work->graph->catalog.roots) {
		if (root->under_thread)
			continue;
		if (!work->vertex_by_node[root->node])
			TRY(search(work, root->node));
		work->semis[work->vertex_by_node[root->node]] = 0;
	}
	TRY(find_semidominators(work));
	find_dominators(work);
	TRY(cancel_poll(work->graph->cancel));
	place_vertices(work);
	return NULL;
}

struct error *tree_build(const struct graph *graph, struct tree *ret)
{
	struct work work = { graph, 1 };
	uint32_t **arrays[] = { &work.nodes,	  &work.parents,	  &work.semis,
				&work.next_edges, &work.first_back_edges, &work.vertex_by_node };
	struct error *error = NULL;
	for (size_t i = 0; i < COUNT_OF(arrays); i++)
		if (!(*arrays[i] = pages_allocate(graph_node_count(graph), sizeof(uint32_t))))
			error = error_out_of_memory();
	if (!error)
		error = solve(&work);
	*ret = (struct tree){ .count = work.count,
			      .nodes = work.node_by_place,
			      .ends = work.ends,
			      .bytes_before = NULL,
			      .places = work.nodes };
	free(work.parents);
	free(work.semis);
	free(work.places);
	VECTOR_FREE(&work.back_edges);
	TRY(error);

	ret->bytes_before = pages_allocate((size_t)ret->count + 1, sizeof(uint64_t));
	if (!ret->bytes_before)
		return error_out_of_memory();
	memset(ret->places, 0, ret->count * sizeof(uint32_t));
	for (uint32_t place = 0; place < ret->count; place++) {
		ret->places[ret->nodes[place]] = place;
		ret->bytes_before[place + 1] =
			ret->bytes_before[place] + graph_size(graph, ret->nodes[place]);
	}
	return NULL;
}

void tree_deinit(struct tree *tree)
{
	free(tree->nodes);
	free(tree->ends);
	free(tree->bytes_before);
	free(tree->places);
	*tree = (struct tree){ 0 };
}
