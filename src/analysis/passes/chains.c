#include "analysis/passes/chains.h"

#include "base/bitmap.h"
#include "base/pages.h"

#define LEAST_REPEATS 3

// How the search first came to a node. Without a holder, the slot is the index of a root.
struct arrival {
	uint32_t holder, slot;
};

struct finder {
	const struct graph *graph;
	struct arrival *arrivals;
	uint32_t *queue;
	uint32_t queue_length;
	size_t targets_left;
	struct bitmap seen, wanted, on_a_chain;
	struct index_map junctions; // targets and forks, with their index in `known` plus one
	VECTOR(struct chain) known;
};

static inline void arrive(struct finder *finder, uint32_t node, struct arrival arrival)
{
	if (!node || bitmap_test(&finder->seen, node))
		return;
	bitmap_set_alone(&finder->seen, node);
	finder->arrivals[node] = arrival;
	finder->queue[finder->queue_length++] = node;
	finder->targets_left -= bitmap_test(&finder->wanted, node);
}

// A static field of a class that is a root counts as a root itself. It comes before the locals,
// since it outlasts them: a method that fills a static list has that list among its operands.
static void start_at_roots(struct finder *finder)
{
	const struct graph *graph = finder->graph;
	const struct heap_root *roots = graph->catalog.roots.items;
	uint32_t next = 0;
	for (; next < graph->catalog.roots.count && roots[next].kind <= ROOT_THREAD; next++)
		arrive(finder, roots[next].node, (struct arrival){ 0, next });
	for (uint32_t i = 0; i < next; i++) {
		uint32_t node = roots[i].node, first = graph->first_edge.items[node];
		const struct heap_class *class = graph_mirrored(graph, node);
		for (uint32_t slot = 0; class && slot < class->links.count; slot++)
			if (*catalog_text(&graph->catalog, class->links.items[slot].name) != '<')
				arrive(finder, graph->edges.items[first + slot],
				       (struct arrival){ node, slot });
	}
	for (; next < graph->catalog.roots.count; next++)
		arrive(finder, roots[next].node, (struct arrival){ 0, next });
}

static struct error *search(struct finder *finder)
{
	const struct graph *graph = finder->graph;
	start_at_roots(finder);
	for (uint32_t next = 0; next < finder->queue_length && finder->targets_left; next++) {
		TRY(graph_poll(graph, next));
		uint32_t node = finder->queue[next], first = graph->first_edge.items[node];
		for (uint32_t edge = graph_edges_begin(graph, node);
		     edge < graph_edges_end(graph, node); edge++)
			arrive(finder, graph->edges.items[edge],
			       (struct arrival){ node, edge - first });
		arrive(finder, graph_class(graph, node)->edge,
		       (struct arrival){ node, CLASS_SLOT });
	}
	return NULL;
}

static bool are_alike(const struct graph *graph, const struct chain_step *a,
		      const struct chain_step *b, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (a[i].slot != b[i].slot || graph_mirrored(graph, a[i].holder) ||
		    graph_mirrored(graph, b[i].holder) ||
		    graph_class(graph, a[i].holder) != graph_class(graph, b[i].holder))
			return false;
	return true;
}

// Makes the chain's last `period` steps the last round of a fold that starts at `fold`.
static void end_with_fold(struct chain *chain, struct chain_step *fold, uint32_t period,
			  uint32_t repeats)
{
	const struct chain_step *round = chain->steps + chain->step_count - period;
	for (uint32_t i = 0; i < period; i++)
		fold[i] = (struct chain_step){ .holder = round[i].holder,
					       .slot = round[i].slot,
					       .node = round[i].node,
					       .repeats = repeats,
					       .period = i ? 0 : period };
	chain->step_count = (uint32_t)(fold - chain->steps) + period;
}

static void fold_end(const struct graph *graph, struct chain *chain)
{
	struct chain_step *end = chain->steps + chain->step_count;
	uint32_t room = chain->step_count - chain->omitted_at, plain = 0;
	while (plain < room && plain < LEAST_REPEATS * MAX_FOLD_PERIOD &&
	       (end - plain - 1)->repeats == 1)
		plain++;
	if (plain && plain <= MAX_FOLD_PERIOD && 2 * plain <= room) {
		struct chain_step *fold = end - 2 * plain;
		if (fold->period == plain && are_alike(graph, fold, end - plain, plain)) {
			end_with_fold(chain, fold, plain, fold->repeats + 1);
			return;
		}
	}
	for (uint32_t period = 1; LEAST_REPEATS * period <= plain; period++) {
		struct chain_step *fold = end - LEAST_REPEATS * period;
		if (are_alike(graph, fold, fold + period, (LEAST_REPEATS - 1) * period)) {
			end_with_fold(chain, fold, period, LEAST_REPEATS);
			return;
		}
	}
}

// Both ends tell most, so the middle goes.
static void omit_middle(struct chain *chain)
{
	if (!chain->omitted) {
		chain->omitted_at = MAX_CHAIN_STEPS / 2;
		while (!chain->steps[chain->omitted_at].period)
			chain->omitted_at--;
	}
	struct chain_step *first = &chain->steps[chain->omitted_at];
	uint32_t period = first->period;
	chain->omitted += period * first->repeats;
	chain->step_count -= period;
	memmove(first, first + period, (chain->step_count - chain->omitted_at) * sizeof(*first));
}

static void extend(const struct finder *finder, struct chain *chain, uint32_t node)
{
	struct arrival arrival = finder->arrivals[node];
	if (!arrival.holder) {
		*chain =
			(struct chain){ .root = &finder->graph->catalog.roots.items[arrival.slot] };
		return;
	}
	chain->length++;
	chain->steps[chain->step_count++] = (struct chain_step){ .holder = arrival.holder,
								 .slot = arrival.slot,
								 .node = node,
								 .repeats = 1,
								 .period = 1 };
	fold_end(finder->graph, chain);
	if (chain->step_count == MAX_CHAIN_STEPS)
		omit_middle(chain);
}

static struct error *mark_junctions(struct finder *finder, uint32_t target)
{
	uint32_t node = target;
	while (node && bitmap_claim(&finder->on_a_chain, node))
		node = finder->arrivals[node].holder;
	TRY(index_map_put(&finder->junctions, node, 0));
	return index_map_put(&finder->junctions, target, 0);
}

// Goes on from the nearest junction whose chain is known, and remembers those on the way.
static struct error *build(struct finder *finder, uint32_t target, struct chain *ret)
{
	uint32_t *way = finder->queue, length = 0, known = 0;
	for (uint32_t node = target;
	     node && !(index_map_get(&finder->junctions, node, &known) && known);
	     node = finder->arrivals[node].holder)
		way[length++] = node;
	if (known)
		*ret = finder->known.items[known - 1];
	while (length > 0) {
		TRY(graph_poll(finder->graph, length));
		uint32_t node = way[--length];
		extend(finder, ret, node);
		if (!index_map_has(&finder->junctions, node))
			continue;
		TRY(VECTOR_PUSH(&finder->known, *ret));
		TRY(index_map_put(&finder->junctions, node, (uint32_t)finder->known.count));
	}
	return NULL;
}

static struct error *find(struct finder *finder, const uint32_t *targets, size_t count,
			  struct chain *ret)
{
	uint32_t node_count = graph_node_count(finder->graph);
	TRY(bitmap_init(&finder->seen, node_count));
	TRY(bitmap_init(&finder->wanted, node_count));
	TRY(bitmap_init(&finder->on_a_chain, node_count));
	for (size_t i = 0; i < count; i++)
		finder->targets_left += targets[i] && bitmap_claim(&finder->wanted, targets[i]);
	TRY(search(finder));
	for (size_t i = 0; i < count; i++)
		if (bitmap_test(&finder->seen, targets[i]))
			TRY(mark_junctions(finder, targets[i]));
	for (size_t i = 0; i < count; i++) {
		ret[i] = (struct chain){ 0 };
		if (bitmap_test(&finder->seen, targets[i]))
			TRY(build(finder, targets[i], &ret[i]));
	}
	return NULL;
}

struct error *chains_find(const struct graph *graph, const uint32_t *targets, size_t count,
			  struct chain *ret)
{
	struct finder finder = {
		.graph = graph,
		.arrivals = pages_allocate(graph_node_count(graph), sizeof(struct arrival)),
		.queue = pages_allocate(graph_node_count(graph), sizeof(uint32_t))
	};
	struct error *error = finder.arrivals && finder.queue ? find(&finder, targets, count, ret)
							      : error_out_of_memory();
	free(finder.arrivals);
	free(finder.queue);
	bitmap_deinit(&finder.seen);
	bitmap_deinit(&finder.wanted);
	bitmap_deinit(&finder.on_a_chain);
	index_map_deinit(&finder.junctions);
	VECTOR_FREE(&finder.known);
	return error;
}
