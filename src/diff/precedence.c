#include "diff/precedence.h"

#include "diff/sharing.h"

// Unrest goes up by one for each doubling of the part of a holder's share that has changed.
#define MOST_UNREST 10	    // for more than half; it is 0 for a thousandth
#define TOLERATED_UNREST 1  // so much more than another's does not lose an object
#define UNREST_OF_NEW_WAY 3 // added to its field's
// Locals and the VM, unless they have not changed: a field is the better name for what both hold.
#define UNREST_OF_ROOT (2 * MOST_UNREST)
#define UNREST_OF_STRANGER (3 * MOST_UNREST) // a field that has nothing in one of the heaps

static struct error *add_shapes(struct precedence *precedence)
{
	const struct owners *owners = &precedence->owners;
	for (uint32_t shape = (uint32_t)precedence->by_shape.count;
	     shape < owners->shapes.all.count; shape++) {
		const struct shape_step *step = owners_step(owners, shape),
					*field = owners_step(owners, owners_find(owners, shape));
		uint64_t key = hash_mix(hash_mix((uint64_t)field->class << 32 | field->member) +
					field->kind) |
			       1;
		struct shape_stake added = {
			.field = (uint32_t)precedence->by_field.count,
			.root = step->parent ? precedence->by_shape.items[step->parent].root
					     : step->kind
		};
		if (!index_map_get(&precedence->field_indexes, key, &added.field)) {
			TRY(VECTOR_PUSH(&precedence->by_field, (struct stake){ 0 }));
			TRY(index_map_put(&precedence->field_indexes, key, added.field));
		}
		TRY(VECTOR_PUSH(&precedence->by_shape, added));
	}
	return NULL;
}

static uint32_t spelled(const struct precedence *precedence, uint32_t graph_shape)
{
	return precedence->owners.by_graph_shape.items[graph_shape];
}

static void add_shared(struct precedence *precedence, enum side side, uint32_t graph_shape,
		       uint32_t node, uint32_t weight)
{
	struct shape_stake *holder = &precedence->by_shape.items[spelled(precedence, graph_shape)];
	struct stake *stakes[] = { &holder->stake, &precedence->by_field.items[holder->field] };
	for (size_t i = 0; i < COUNT_OF(stakes); i++) {
		stakes[i]->shared[side] += stakes[i]->last_node == node ? 0 : weight;
		stakes[i]->last_node = node;
	}
}

// The weight of the first object of a shape or of a field includes those that follow it.
static void add_alone(struct precedence *precedence, enum side side, const struct ways *ways,
		      uint32_t node, uint32_t weight)
{
	struct shape_stake *all = precedence->by_shape.items;
	uint32_t shape = spelled(precedence, ways->shape_by_node[node]),
		 before = spelled(precedence, ways->shape_by_node[ways->arrivals[node].referrer]);
	if (shape != before)
		all[shape].stake.alone[side] += weight;
	if (!before || all[shape].field != all[before].field)
		precedence->by_field.items[all[shape].field].alone[side] += weight;
}

static struct error *add_stakes(struct precedence *precedence, enum side side,
				const struct sharing *sharing, const uint32_t *weights)
{
	const struct ways *ways = &sharing->ways;
	VECTOR_FOR_EACH (holder, &precedence->by_shape)
		holder->stake.last_node = precedence->by_field.items[holder->field].last_node = 0;
	for (uint32_t node = 1; node < ways->graph->first_stack_node; node++) {
		TRY(graph_poll(ways->graph, node));
		if (sharing_is_shared(sharing, node)) {
			uint32_t first = ways->shape_by_node[node];
			add_shared(precedence, side, first, node, weights[node]);
			precedence->by_shape.items[spelled(precedence, first)].first +=
				weights[node];
		} else if (ways_reach(ways, node)) {
			add_alone(precedence, side, ways, node, weights[node]);
		}
		for (uint32_t at = sharing->first_other[node]; at;
		     at = sharing->others.items[at].next)
			add_shared(precedence, side, sharing->others.items[at].shape, node,
				   weights[node]);
	}
	return NULL;
}

static void survey(struct precedence *precedence, enum side side, struct viewer *viewer,
		   struct sharing *ret)
{
	owners_forget_graph(&precedence->owners);
	if (!viewer_check(viewer, sharing_find(viewer->graph, ret)) || !ret->ways.shapes.all.count)
		return;
	owners_spell(&precedence->owners, viewer, &ret->ways,
		     (uint32_t)ret->ways.shapes.all.count - 1);
	if (!viewer_check(viewer, add_shapes(precedence)) || precedence->is_surveyed[side])
		return;
	precedence->is_surveyed[side] = true;
	uint32_t *weights;
	if (viewer_check(viewer, sharing_weigh(ret, &weights)))
		viewer_check(viewer, add_stakes(precedence, side, ret, weights));
	graph_free(viewer->graph, weights);
}

void precedence_survey(struct precedence *precedence, enum side side, struct viewer *viewer)
{
	struct sharing sharing;
	survey(precedence, side, viewer, &sharing);
	sharing_deinit(&sharing);
}

static uint64_t held(const struct stake *stake, enum side side)
{
	return stake->alone[side] + stake->shared[side];
}

static bool is_in_both(const struct stake *stake)
{
	return held(stake, OLD_SIDE) && held(stake, NEW_SIDE);
}

static uint64_t distance(uint64_t one, uint64_t other)
{
	return max_u64(one, other) - min_u64(one, other);
}

// How much it may have gained from others or lost to them.
static uint64_t exchanged(const struct stake *stake)
{
	return min_u64(distance(held(stake, OLD_SIDE), held(stake, NEW_SIDE)),
		       distance(stake->shared[OLD_SIDE], stake->shared[NEW_SIDE]));
}

static uint32_t unrest_of(const struct stake *stake, enum root_kind root)
{
	if (!is_in_both(stake))
		return UNREST_OF_STRANGER;
	if (!exchanged(stake))
		return 0;
	if (root > ROOT_THREAD)
		return UNREST_OF_ROOT;
	uint64_t parts =
		max_u64(stake->shared[OLD_SIDE], stake->shared[NEW_SIDE]) / exchanged(stake);
	return (uint32_t)subtract_or_zero(MOST_UNREST, 63 - (unsigned)__builtin_clzll(parts));
}

// Whether objects have passed between it and others, and it has more of its own than a collection
// needs for itself.
static bool is_owner(const struct stake *stake)
{
	const uint64_t *alone = stake->alone, *shared = stake->shared;
	return shared[OLD_SIDE] != shared[NEW_SIDE] &&
	       max_u64(alone[OLD_SIDE], alone[NEW_SIDE]) >=
		       max_u64(shared[OLD_SIDE], shared[NEW_SIDE]) / 2;
}

// The lower wins in each.
struct standing {
	uint32_t unrest;
	uint64_t merit; // an owner first, and then as a plain search would have it
	uint32_t shape;
};

// A way that one heap lacks may only have changed further up, so then its field speaks for it.
static struct standing standing_of(const struct precedence *precedence, uint32_t shape)
{
	const struct shape_stake *holder = &precedence->by_shape.items[shape];
	const struct stake *own = &holder->stake,
			   *stake = is_in_both(own) ? own
						    : &precedence->by_field.items[holder->field];
	uint64_t merit = 2 * holder->root + !is_owner(stake);
	merit = merit * (MAX_SHAPE_DEPTH + 1) + owners_step(&precedence->owners, shape)->depth;
	merit = merit * 2 + (holder->first < (own->shared[OLD_SIDE] + own->shared[NEW_SIDE]) / 2);
	return (struct standing){ .unrest = unrest_of(stake, holder->root) +
					    (stake == own ? 0 : UNREST_OF_NEW_WAY),
				  .merit = merit << 32 | holder->field,
				  .shape = shape };
}

static int compare_merits(const struct standing *left, const struct standing *right)
{
	int order = compare_u64(&left->merit, &right->merit);
	return order ? order : (left->shape > right->shape) - (left->shape < right->shape);
}

static int compare_standings(const void *a, const void *b)
{
	const struct standing *left = a, *right = b;
	return left->unrest != right->unrest ? (left->unrest > right->unrest ? 1 : -1)
					     : compare_merits(left, right);
}

struct contest {
	const struct precedence *precedence;
	struct sharing sharing;
	struct standing *standings; // by place, less one
	uint32_t *places;	    // by shape, from 1
	uint32_t *winners; // by node, the place of the holder that gets it; 0 unless it is shared
};

static uint32_t place_of(const struct contest *contest, uint32_t graph_shape)
{
	return contest->places[spelled(contest->precedence, graph_shape)];
}

static void find_places(struct contest *contest, struct viewer *viewer)
{
	uint32_t count = (uint32_t)contest->precedence->by_shape.count;
	contest->standings = viewer_allocate(viewer, count, sizeof(*contest->standings));
	contest->places = viewer_allocate(viewer, count, sizeof(*contest->places));
	if (!contest->standings || !contest->places)
		return;
	for (uint32_t shape = 0; shape < count; shape++)
		contest->standings[shape] = standing_of(contest->precedence, shape);
	qsort(contest->standings, count, sizeof(*contest->standings), compare_standings);
	for (uint32_t i = 0; i < count; i++)
		contest->places[contest->standings[i].shape] = i + 1;
}

static const struct standing *standing_at(const struct contest *contest, uint32_t graph_shape)
{
	return &contest->standings[place_of(contest, graph_shape) - 1];
}

// Holders that grow together differ a little in unrest, which must not decide between them.
static uint32_t find_winner(const struct contest *contest, uint32_t node)
{
	const struct sharing *sharing = &contest->sharing;
	const struct other_holder *others = sharing->others.items,
				  first = { sharing->ways.shape_by_node[node],
					    sharing->first_other[node] };
	const struct standing *best = standing_at(contest, first.shape);
	for (const struct other_holder *at = &first; at != others; at = &others[at->next])
		if (standing_at(contest, at->shape) < best)
			best = standing_at(contest, at->shape);
	uint32_t tolerated = best->unrest + TOLERATED_UNREST;
	for (const struct other_holder *at = &first; at != others; at = &others[at->next]) {
		const struct standing *rival = standing_at(contest, at->shape);
		if (rival->unrest <= tolerated && compare_merits(rival, best) < 0)
			best = rival;
	}
	return contest->places[best->shape];
}

// The winners take the memory of the lists, and the next search that of the first.
static void find_winners(struct contest *contest, struct bitmap *shared)
{
	struct sharing *sharing = &contest->sharing;
	contest->winners = sharing->first_other;
	for (uint32_t node = 1; node < sharing->ways.graph->first_stack_node; node++) {
		if (!sharing_is_shared(sharing, node))
			continue;
		contest->winners[node] = find_winner(contest, node);
		bitmap_set_alone(shared, node);
	}
	VECTOR_FREE(&sharing->others);
	graph_free(sharing->ways.graph, sharing->ways.arrivals);
	sharing->ways.arrivals = NULL;
}

// Shapes come from the plain search, but the referrer may have gone to another holder since.
static bool is_step_of(const struct contest *contest, uint32_t winner, uint32_t referrer,
		       uint32_t graph_shape)
{
	uint32_t holder = referrer ? contest->winners[referrer] : 0;
	if (!holder || holder == place_of(contest, contest->sharing.ways.shape_by_node[referrer]))
		return winner == place_of(contest, graph_shape);
	const struct owners *owners = &contest->precedence->owners;
	const struct shape_step *wanted = owners_step(owners, contest->standings[winner - 1].shape),
				*step = owners_step(owners,
						    spelled(contest->precedence, graph_shape));
	return contest->places[wanted->parent] == holder && wanted->kind == step->kind &&
	       wanted->class == step->class && wanted->member == step->member;
}

// A holder that loses waits to the end, in case the only way to the winner leads through the object
// itself. Before that, those who enter links take turns, each reaching all that it can.
static struct error *give_turn(void *context, struct arrival step, uint32_t node, uint32_t *ret)
{
	struct contest *contest = context;
	const struct precedence *precedence = contest->precedence;
	enum step_kind kind = links_classify(&contest->sharing.links, step, node);
	uint32_t winner = contest->winners[node], shape;
	*ret = kind == STEP_OF_ITERATOR ? LAST_TURN : 0;
	if (*ret || kind == STEP_ALONG_LINKS || (kind == STEP_PLAIN && !winner))
		return NULL;
	TRY(ways_shape_by(&contest->sharing.ways, step, node, &shape));
	uint32_t place = place_of(contest, shape),
		 field = precedence->by_shape.items[spelled(precedence, shape)].field;
	bool wins = !winner || is_step_of(contest, winner, step.referrer, shape);
	if (wins && kind == STEP_PLAIN)
		return NULL;
	bool is_early = wins && is_in_both(&precedence->by_field.items[field]);
	*ret = place + (is_early ? 0 : (uint32_t)precedence->by_shape.count);
	return NULL;
}

void precedence_search(struct precedence *precedence, enum side side, struct viewer *viewer,
		       struct ways *ret, struct bitmap *ret_shared)
{
	struct contest contest = { .precedence = precedence };
	*ret = (struct ways){ 0 };
	*ret_shared = (struct bitmap){ 0 };
	survey(precedence, side, viewer, &contest.sharing);
	find_places(&contest, viewer);
	if (!viewer->error && viewer_check(viewer, ways_init(ret, viewer->graph, NULL)) &&
	    viewer_check(viewer, bitmap_init(ret_shared, graph_node_count(viewer->graph)))) {
		find_winners(&contest, ret_shared);
		ways_want_all(ret);
		ret->referee = (struct referee){ give_turn, &contest };
		viewer_check(viewer, ways_search(ret));
		ret->referee = (struct referee){ 0 };
	}
	free(contest.standings);
	free(contest.places);
	sharing_deinit(&contest.sharing);
}

void precedence_deinit(struct precedence *precedence)
{
	owners_deinit(&precedence->owners);
	VECTOR_FREE(&precedence->by_shape);
	VECTOR_FREE(&precedence->by_field);
	index_map_deinit(&precedence->field_indexes);
}
