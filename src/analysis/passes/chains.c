#include "analysis/passes/chains.h"

#define LEAST_REPEATS 3
#define KEPT_AT_END (2 * MAX_FOLD_PERIOD)

struct finder {
	const struct graph *graph;
	const struct arrival *arrivals;
	u32_vector way;
	struct bitmap on_a_chain;
	struct index_map junctions; // targets and forks, with their index in `known` plus one
	VECTOR(struct chain) known;
};

static bool are_alike(const struct graph *graph, const struct chain_step *a,
		      const struct chain_step *b, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		if (a[i].slot != b[i].slot || graph_mirrored(graph, a[i].referrer) ||
		    graph_mirrored(graph, b[i].referrer) ||
		    graph_class(graph, a[i].referrer) != graph_class(graph, b[i].referrer))
			return false;
	return true;
}

// Makes the chain's last `period` steps the last round of a fold that starts at `fold`.
static void end_with_fold(struct chain *chain, struct chain_step *fold, uint32_t period,
			  uint32_t repeats)
{
	const struct chain_step *round = chain->steps + chain->step_count - period;
	for (uint32_t i = 0; i < period; i++)
		fold[i] = (struct chain_step){ .referrer = round[i].referrer,
					       .slot = round[i].slot,
					       .node = round[i].node,
					       .repeats = repeats,
					       .period = i ? 0 : period,
					       .omitted = fold[i].omitted };
	chain->step_count = (uint32_t)(fold - chain->steps) + period;
}

static void fold_end(const struct graph *graph, struct chain *chain)
{
	struct chain_step *end = chain->steps + chain->step_count;
	uint32_t room = chain->step_count - chain->last_gap, plain = 0;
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

static bool may_be_omitted(const struct graph *graph, const struct chain_step *step)
{
	bool is_of_application = false;
	for (uint32_t i = 0; i < step->period; i++)
		is_of_application |=
			graph_referring_class(graph, step[i].referrer)->is_of_application;
	return step->period && !is_of_application;
}

// Both ends tell most, and so do the application's classes.
static uint32_t choose_omitted(const struct graph *graph, const struct chain *chain)
{
	uint32_t middle = MAX_CHAIN_STEPS / 2;
	while (!chain->steps[middle].period)
		middle--;
	for (uint32_t at = middle; at < MAX_CHAIN_STEPS - KEPT_AT_END; at++)
		if (may_be_omitted(graph, &chain->steps[at]))
			return at;
	for (uint32_t at = middle; at >= KEPT_AT_END; at--)
		if (may_be_omitted(graph, &chain->steps[at]))
			return at;
	return middle;
}

static void omit_one(const struct graph *graph, struct chain *chain)
{
	uint32_t at = choose_omitted(graph, chain);
	struct chain_step *first = &chain->steps[at];
	uint32_t period = first->period;
	chain->omitted += period * first->repeats;
	first[period].omitted += first->omitted + period * first->repeats;
	chain->step_count -= period;
	chain->last_gap = (uint32_t)max_u64(at, subtract_or_zero(chain->last_gap, period));
	memmove(first, first + period, (chain->step_count - at) * sizeof(*first));
}

static void extend(const struct finder *finder, struct chain *chain, uint32_t node)
{
	struct arrival arrival = finder->arrivals[node];
	if (!arrival.referrer) {
		*chain =
			(struct chain){ .root = &finder->graph->catalog.roots.items[arrival.slot] };
		return;
	}
	chain->length++;
	chain->steps[chain->step_count++] = (struct chain_step){ .referrer = arrival.referrer,
								 .slot = arrival.slot,
								 .node = node,
								 .repeats = 1,
								 .period = 1 };
	fold_end(finder->graph, chain);
	if (chain->step_count == MAX_CHAIN_STEPS)
		omit_one(finder->graph, chain);
}

static struct error *mark_junctions(struct finder *finder, uint32_t target)
{
	uint32_t node = target;
	while (node && bitmap_claim(&finder->on_a_chain, node))
		node = finder->arrivals[node].referrer;
	TRY(index_map_put(&finder->junctions, node, 0));
	return index_map_put(&finder->junctions, target, 0);
}

// Goes on from the nearest junction whose chain is known, and remembers those on the way.
static struct error *build(struct finder *finder, uint32_t target, struct chain *ret)
{
	u32_vector *way = &finder->way;
	uint32_t known = 0;
	for (uint32_t node = target;
	     node && !(index_map_get(&finder->junctions, node, &known) && known);
	     node = finder->arrivals[node].referrer)
		TRY(VECTOR_PUSH(way, node));
	if (known)
		*ret = finder->known.items[known - 1];
	while (way->count > 0) {
		TRY(graph_poll(finder->graph, way->count));
		uint32_t node = way->items[--way->count];
		extend(finder, ret, node);
		if (!index_map_has(&finder->junctions, node))
			continue;
		TRY(VECTOR_PUSH(&finder->known, *ret));
		TRY(index_map_put(&finder->junctions, node, (uint32_t)finder->known.count));
	}
	return NULL;
}

static struct error *find(struct finder *finder, const struct ways *ways, const uint32_t *targets,
			  size_t count, struct chain *ret)
{
	TRY(bitmap_init(&finder->on_a_chain, graph_node_count(finder->graph)));
	for (size_t i = 0; i < count; i++)
		if (ways_reach(ways, targets[i]))
			TRY(mark_junctions(finder, targets[i]));
	for (size_t i = 0; i < count; i++) {
		ret[i] = (struct chain){ 0 };
		if (ways_reach(ways, targets[i]))
			TRY(build(finder, targets[i], &ret[i]));
	}
	return NULL;
}

struct error *chains_find(const struct ways *ways, const uint32_t *targets, size_t count,
			  struct chain *ret)
{
	struct allowance *allowance = ways->graph->allowance;
	struct finder finder = { .graph = ways->graph,
				 .arrivals = ways->arrivals,
				 .way.allowance = allowance,
				 .known.allowance = allowance };
	struct error *error = find(&finder, ways, targets, count, ret);
	VECTOR_FREE(&finder.way);
	bitmap_deinit(&finder.on_a_chain);
	index_map_deinit(&finder.junctions);
	VECTOR_FREE(&finder.known);
	return error;
}
