// Semi-NCA (Georgiadis, Tarjan and Werneck, 2006), without recursion. A vertex is a node's number
// in depth-first order. Three arrays do all the work, and change their meaning from stage to stage.
#include "analysis/passes/dominators.h"

#include "base/containers/bitmap.h"
#include "base/containers/packed_fill.h"
#include "base/cpu.h"

// An edge that the search did not take. Those to one vertex form a list.
struct other_edge {
	uint32_t from, next;
};

// The edges that a vertex has yet to follow.
struct frame {
	uint32_t edge, end, class_node; // the edge to the class counts as one past the others
};

// A vertex on the search's way down. The others' dominators are all on that way, so these are
// depths in the search.
struct waypoint {
	uint32_t vertex, dominator, jump;
	uint32_t height; // in the dominator tree
};

struct work {
	const struct graph *graph;
	struct tree *tree;
	uint32_t count, root;
	union {
		uint32_t *vertex_by_node, *place_by_node;
	};
	union {
		uint32_t *parents, *ancestors, *dominators, *places, *node_by_place;
	};
	union {
		uint32_t *first_edges, *labels, *spans, *free_places, *span_by_place;
	};
	VECTOR(struct other_edge) edges; // counted from 1
	VECTOR(struct frame) stack;
	struct packed depths; // in the search, from vertex 1 on

	// Most vertices have their parent as semidominator. The others' are listed, the last first.
	struct bitmap has_other_semi;
	u32_vector semis;
};

static inline struct error *meet_again(struct work *work, uint32_t from, uint32_t to)
{
	// Only all roots together dominate what two of them lead to.
	from = to < work->root ? 0 : from;
	uint32_t first = work->first_edges[to];
	uint32_t last = first ? work->edges.items[first - 1].from : 0;
	if (from == to || !work->parents[to] || (first && !last))
		return NULL;
	// Of the edges from above, only the highest counts.
	if (first && (!from || (from < to && last < to))) {
		work->edges.items[first - 1].from = (uint32_t)min_u64(last, from);
		return NULL;
	}
	TRY(VECTOR_PUSH(&work->edges, (struct other_edge){ from, first }));
	work->first_edges[to] = (uint32_t)work->edges.count;
	return work->edges.count < UINT32_MAX ? NULL : error_out_of_memory();
}

static inline struct error *enter(struct work *work, uint32_t node, uint32_t parent,
				  struct frame *ret)
{
	const struct graph *graph = work->graph;
	const struct heap_class *class = graph_class(graph, node);
	uint32_t vertex = work->count++;
	work->vertex_by_node[node] = vertex;
	work->parents[vertex] = parent;
	*ret = (struct frame){ graph_strong_edges(graph, node, class), graph_edges_end(graph, node),
			       class->edge };
	TRY(graph_poll(graph, vertex));
	return packed_push(&work->depths, work->stack.count + 1);
}

// The stack has the frames above the present one.
static struct error *search(struct work *work, uint32_t root)
{
	const uint32_t *edges = work->graph->edges.items, *vertex_by_node = work->vertex_by_node;
	struct frame frame;
	uint32_t vertex = work->root = work->count;
	TRY(enter(work, root, 0, &frame));
	for (;;) {
		while (frame.edge < frame.end && !edges[frame.edge])
			frame.edge++;
		uint32_t target = frame.edge < frame.end    ? edges[frame.edge]
				  : frame.edge == frame.end ? frame.class_node
							    : 0;
		frame.edge++;
		if (target && !vertex_by_node[target]) {
			TRY(VECTOR_PUSH(&work->stack, frame));
			TRY(enter(work, target, vertex, &frame));
			vertex = work->count - 1;
			continue;
		}
		if (target)
			TRY(meet_again(work, vertex, vertex_by_node[target]));
		if (frame.edge <= frame.end)
			continue;
		if (!work->stack.count)
			return NULL;
		frame = work->stack.items[--work->stack.count];
		vertex = work->parents[vertex];
	}
}

static struct error *search_from_roots(struct work *work)
{
	if (!VECTOR_RESERVE(&work->edges, KIB) || !work->edges.items)
		return error_out_of_memory();
	VECTOR_FOR_EACH (root, &work->graph->catalog.roots) {
		uint32_t vertex = work->vertex_by_node[root->node];
		if (!root->under_thread)
			TRY(vertex ? meet_again(work, 0, vertex) : search(work, root->node));
	}
	VECTOR_FREE(&work->stack);
	return packed_finish(&work->depths);
}

// The least semidominator on the way up from `vertex` while above `limit`. Halves that way.
static inline uint32_t evaluate(struct work *work, uint32_t vertex, uint32_t limit)
{
	uint32_t least = vertex, *labels = work->labels, *ancestors = work->ancestors;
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
	TRY(bitmap_init(&work->has_other_semi, work->count));
	for (uint32_t vertex = work->count - 1; vertex > 0; vertex--) {
		TRY(graph_poll(work->graph, vertex));
		uint32_t semi = work->parents[vertex];
		for (uint32_t next = work->first_edges[vertex]; next && semi;) {
			struct other_edge edge = work->edges.items[next - 1];
			next = edge.next;
			__builtin_prefetch(&work->edges.items[next]);
			__builtin_prefetch(&work->labels[edge.from]);
			semi = (uint32_t)min_u64(semi, evaluate(work, edge.from, vertex));
		}
		work->labels[vertex] = semi;
		if (semi == work->parents[vertex])
			continue;
		bitmap_set_alone(&work->has_other_semi, vertex);
		TRY(VECTOR_PUSH(&work->semis, semi));
	}
	VECTOR_FREE(&work->edges);
	return NULL;
}

// Climbing one dominator at a time would be quadratic for a long list of shared items. With
// skew-binary jumps (Myers, 1983) each climb is logarithmic.
static inline void add_waypoint(struct waypoint *way, uint32_t depth, uint32_t vertex,
				uint32_t semi)
{
	uint32_t above = depth - 1;
	while (way[above].vertex > semi)
		above = way[way[above].jump].vertex > semi ? way[above].jump : way[above].dominator;
	const struct waypoint *near = &way[above], *far = &way[near->jump];
	bool evenly = near->height - far->height == far->height - way[far->jump].height;
	way[depth] = (struct waypoint){ .vertex = vertex,
					.dominator = above,
					.jump = evenly ? far->jump : above,
					.height = near->height + 1 };
}

static struct error *find_dominators(struct work *work)
{
	VECTOR(struct waypoint) way = { .allowance = work->graph->allowance };
	struct packed_reader depths = packed_reader_of(&work->depths);
	struct error *error = VECTOR_PUSH(&way, (struct waypoint){ 0 });
	for (uint32_t vertex = 1; vertex < work->count && !error; vertex++) {
		uint32_t depth = (uint32_t)packed_read(&depths, vertex - 1);
		if (!VECTOR_RESERVE(&way, depth + 1ULL) || !way.items) {
			error = error_out_of_memory();
			break;
		}
		add_waypoint(way.items, depth, vertex,
			     bitmap_test(&work->has_other_semi, vertex)
				     ? work->semis.items[--work->semis.count]
				     : vertex);
		work->dominators[vertex] = way.items[way.items[depth].dominator].vertex;
	}
	VECTOR_FREE(&way);
	return error;
}

static void forget_search(struct work *work)
{
	VECTOR_FREE(&work->edges);
	VECTOR_FREE(&work->stack);
	VECTOR_FREE(&work->semis);
	packed_deinit(&work->depths);
	bitmap_deinit(&work->has_other_semi);
}

// A dominator comes before what it dominates, so two sweeps place every subtree.
static struct error *place_vertices(struct work *work, struct packed *spans)
{
	for (uint32_t vertex = 0; vertex < work->count; vertex++)
		work->spans[vertex] = 1;
	for (uint32_t vertex = work->count - 1; vertex > 0; vertex--)
		work->spans[work->dominators[vertex]] += work->spans[vertex];
	for (uint32_t vertex = 0; vertex < work->count; vertex++) {
		uint32_t span = work->spans[vertex], place = 0;
		if (vertex) {
			place = work->free_places[work->dominators[vertex]];
			work->free_places[work->dominators[vertex]] += span;
		}
		work->places[vertex] = place;
		work->free_places[vertex] = place + 1;
		TRY(packed_push(spans, span));
	}
	return packed_flush(spans);
}

static struct error *solve(struct work *work)
{
	const struct graph *graph = work->graph;
	TRY(search_from_roots(work));
	TRY(find_semidominators(work));
	TRY(find_dominators(work));
	forget_search(work);
	TRY(cancel_poll(graph->crew.cancel));
	return place_vertices(work, &work->tree->spans);
}

WIDE_CODE static struct error *solve_wide(struct work *work)
{
	return solve(work);
}

static struct error *order_spans(void *context, struct slice slice)
{
	const struct work *work = context;
	struct packed_reader by_vertex = packed_reader_of(&work->tree->spans);
	for (size_t vertex = slice.start; vertex < slice.end; vertex++)
		work->span_by_place[work->places[vertex]] =
			(uint32_t)packed_read(&by_vertex, vertex);
	return NULL;
}

static struct error *place_nodes(void *context, struct slice slice)
{
	const struct work *work = context;
	for (size_t node = slice.start; node < slice.end; node++)
		work->place_by_node[node] = work->places[work->vertex_by_node[node]];
	return NULL;
}

// Place 0 has node 0 already.
static struct error *order_nodes(void *context, struct slice slice)
{
	const struct work *work = context;
	for (size_t node = slice.start; node < slice.end; node++)
		if (work->place_by_node[node])
			work->node_by_place[work->place_by_node[node]] = (uint32_t)node;
	return NULL;
}

static void produce_spans(const void *context, size_t start, size_t count, uint64_t *ret)
{
	const struct work *work = context;
	for (size_t i = 0; i < count; i++)
		ret[i] = work->span_by_place[start + i];
}

static void produce_sizes(const void *context, size_t start, size_t count, uint64_t *ret)
{
	const struct work *work = context;
	for (size_t i = 0; i < count; i++)
		ret[i] = start + i < work->count
				 ? graph_size(work->graph, work->node_by_place[start + i])
				 : 0;
}

static void produce_classes(const void *context, size_t start, size_t count, uint64_t *ret)
{
	const struct work *work = context;
	for (size_t i = 0; i < count; i++)
		ret[i] = graph_class_index(work->graph, work->node_by_place[start + i]);
}

static struct error *lay_out(struct work *work)
{
	const struct graph *graph = work->graph;
	struct tree *tree = work->tree;
	TRY(graph_sweep(graph, work->count, order_spans, work));
	packed_deinit(&tree->spans);
	TRY(packed_fill(&tree->spans, graph->crew,
			(struct packed_source){ work->count, produce_spans, work }));
	graph_free(graph, work->spans);
	work->spans = NULL;
	TRY(graph_sweep(graph, graph_node_count(graph), place_nodes, work));
	TRY(graph_sweep(graph, graph_node_count(graph), order_nodes, work));
	TRY(packed_fill(&tree->classes, graph->crew,
			(struct packed_source){ work->count, produce_classes, work }));
	return packed_fill(&tree->bytes_before, graph->crew,
			   (struct packed_source){ work->count + 1ULL, produce_sizes, work,
						   .is_summed = true });
}

struct error *tree_build(const struct graph *graph, struct tree *ret)
{
	struct allowance *allowance = graph->allowance;
	struct packed empty = packed_within(allowance);
	struct work work = { .graph = graph,
			     .tree = ret,
			     .count = 1,
			     .edges.allowance = allowance,
			     .stack.allowance = allowance,
			     .depths = empty,
			     .semis.allowance = allowance };
	uint32_t **arrays[] = { &work.vertex_by_node, &work.first_edges, &work.parents };
	struct error *error = NULL;
	*ret = (struct tree){
		.graph = graph, .spans = empty, .classes = empty, .bytes_before = empty
	};
	for (size_t i = 0; i < COUNT_OF(arrays) && !error; i++)
		if (!(*arrays[i] = graph_allocate(graph, sizeof(uint32_t))))
			error = error_out_of_memory();
	if (!error)
		error = cpu_is_wide() ? solve_wide(&work) : solve(&work);
	forget_search(&work);
	if (!error)
		error = lay_out(&work);
	graph_free(graph, work.spans);
	ret->count = work.count;
	ret->nodes = work.node_by_place;
	ret->places = work.place_by_node;
	return error;
}

void tree_deinit(struct tree *tree)
{
	graph_free(tree->graph, tree->nodes);
	graph_free(tree->graph, tree->places);
	packed_deinit(&tree->spans);
	packed_deinit(&tree->classes);
	packed_deinit(&tree->bytes_before);
	*tree = (struct tree){ 0 };
}
