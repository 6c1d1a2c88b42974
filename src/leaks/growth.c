#include "leaks/growth.h"

#include <math.h>

#include "base/clock.h"
#include "leaks/ranking.h"
#include "leaks/trend.h"
#include "model/origin.h"

#define COMMON_SHARE 0.8
#define HALF_OF_95 0.98		   // in square roots of a Poisson count
#define LEAST_UNSAMPLED (16 * KIB) // growth, for a holder to be listed without samples
#define TRIVIAL_SHARE 100	   // one part in so many of the largest growth

struct member {
	const struct survivor *survivor;
	uint32_t leak, holder;
	uint32_t shape; // the holder's: in the holdings if there are any, and else in the ways
};

// A stretch of a chain that lies inside collections.
struct stretch {
	uint32_t first, last;
};

struct grouping {
	struct leaks *leaks;
	struct ways *ways;
	struct viewer viewer;
	VECTOR(struct member) members;
	struct index_map entering, leaving; // how many chains, by node
};

static size_t list_stretches(const struct graph *graph, const struct chain *chain,
			     struct stretch ret[static MAX_CHAIN_STEPS + 1])
{
	size_t count = 0;
	ret[0] = (struct stretch){ chain->root->node, chain->root->node };
	for (const struct chain_step *step = chain->steps; step < chain->steps + chain->step_count;
	     step++) {
		if (step_tells_why(graph, step->referrer, step->slot, step->node))
			ret[++count].first = step->node;
		ret[count].last = step->node;
	}
	return count + 1;
}

static uint32_t count_at(const struct index_map *counts, uint32_t node)
{
	uint32_t count = 0;
	index_map_get(counts, node, &count);
	return count;
}

static struct error *count_chain(struct grouping *grouping, const struct chain *chain)
{
	struct stretch all[MAX_CHAIN_STEPS + 1];
	for (size_t i = list_stretches(&grouping->leaks->heap.graph, chain, all); i-- > 0;) {
		TRY(index_map_put(&grouping->entering, all[i].first,
				  count_at(&grouping->entering, all[i].first) + 1));
		TRY(index_map_put(&grouping->leaving, all[i].last,
				  count_at(&grouping->leaving, all[i].last) + 1));
	}
	return NULL;
}

// The collection in which the chains fan out most; or else the last one, or the object itself.
static uint32_t find_holder(const struct grouping *grouping, const struct chain *chain)
{
	struct stretch all[MAX_CHAIN_STEPS + 1];
	size_t count = list_stretches(&grouping->leaks->heap.graph, chain, all);
	uint32_t holder = all[count - 1].first;
	double least = 1;
	for (size_t i = 0; i < count; i++) {
		double share = (double)count_at(&grouping->leaving, all[i].last) /
			       count_at(&grouping->entering, all[i].first);
		if (share < least || (least == 1 && all[i].first != all[i].last)) {
			least = share;
			holder = all[i].first;
		}
	}
	return holder;
}

// The holder that the comparison has counted it for. A collection that has not changed is part of
// a larger holder there, but its turnover is its own.
static void settle_holder(const struct grouping *grouping, struct member *member)
{
	const struct holdings *holdings = &grouping->leaks->diff.holdings;
	const struct holding *all = holdings->by_shape.items;
	uint32_t collection = holdings_shape_of(holdings, grouping->ways, member->holder),
		 counted = all[holdings_shape_of(holdings, grouping->ways, member->survivor->node)]
				   .holder;
	bool is_unchanged =
		all[collection].holder == counted && !size_change(all[collection].amounts);
	member->shape = is_unchanged ? collection : counted;
	if (member->shape != collection && all[counted].example)
		member->holder = all[counted].example;
}

static int compare_members(const void *a, const void *b)
{
	const struct member *left = a, *right = b;
	uint64_t keys[] = { (uint64_t)left->shape << 32 | left->leak,
			    (uint64_t)right->shape << 32 | right->leak };
	int order = compare_u64(&keys[0], &keys[1]);
	return order ? order
		     : (left->survivor > right->survivor) - (left->survivor < right->survivor);
}

static struct error *list_members(struct grouping *grouping)
{
	const struct leaks *leaks = grouping->leaks;
	VECTOR_FOR_EACH (survivor, &leaks->survivors)
		TRY(count_chain(grouping, survivor->chain));
	VECTOR_FOR_EACH (leak, &leaks->ranking) {
		for (size_t i = 0; i < leak->member_count; i++) {
			struct member member = { .survivor = &leak->members[i],
						 .leak = (uint32_t)(leak - leaks->ranking.items),
						 .holder = find_holder(grouping,
								       leak->members[i].chain) };
			if (leaks_are_measured(leaks))
				settle_holder(grouping, &member);
			else
				TRY(ways_shape(grouping->ways, member.holder, &member.shape));
			TRY(VECTOR_PUSH(&grouping->members, member));
		}
	}
	VECTOR_SORT(&grouping->members, compare_members);
	return NULL;
}

// A sample's own size is certain. What else it stands for is as uncertain as a Poisson count.
static struct estimate estimate_bytes(const struct leaks *leaks, const struct member *members,
				      size_t count)
{
	double certain = 0, rest = 0, squares = 0;
	for (size_t i = 0; i < count; i++) {
		double weight = members[i].survivor->weight,
		       size = fmin(
			       (double)leaks->sampling.samples.items[members[i].survivor->sample]
				       .size,
			       weight);
		certain += size;
		rest += weight - size;
		squares += (weight - size) * (weight - size);
	}
	double n = squares > 0 ? rest * rest / squares : 1;
	return (struct estimate){ .value = certain + rest,
				  .low = certain + rest / n * pow(sqrt(n) - HALF_OF_95, 2),
				  .high = certain + rest / n * pow(sqrt(n + 1) + HALF_OF_95, 2) };
}

static struct sample_counts add_ages(const struct leaks *leaks, const struct member *members,
				     struct growth *growth)
{
	struct sample_counts counts = { 0 };
	growth->youngest = UINT64_MAX;
	for (size_t i = 0; i < growth->samples; i++) {
		const struct survivor *survivor = members[i].survivor;
		uint64_t age = survivor_age(leaks, survivor);
		bool is_early = age > leaks->sampling.duration / 2;
		*(is_early ? &counts.early : &counts.late) += 1;
		counts.largest = max_u64(counts.largest,
					 leaks->sampling.samples.items[survivor->sample].size);
		growth->old_bytes += is_early ? survivor->weight : 0;
		growth->youngest = min_u64(growth->youngest, age);
		growth->oldest = max_u64(growth->oldest, age);
	}
	return counts;
}

static void find_trend(const struct leaks *leaks, uint32_t shape, struct sample_counts samples,
		       struct growth *growth)
{
	amounts_add(growth->amounts, leaks->diff.holdings.by_shape.items[shape].amounts);
	growth->trend = trend_of(growth, samples);
	if (growth->trend == TREND_GROWING)
		growth->bytes_per_minute = (double)size_change(growth->amounts) * 60 * SECOND /
					   (double)max_u64(leaks->running_time, 1);
}

static bool has_frame(const struct sampling *sampling, uint32_t stack,
		      const struct frame_view *wanted)
{
	const uint32_t *frames;
	for (size_t i = sampling_stack(sampling, stack, &frames); i-- > 0;) {
		const struct frame_view *frame = &sampling->frames.items[frames[i]].view;
		if (frame->class == wanted->class && frame->method == wanted->method)
			return true;
	}
	return false;
}

// The innermost method outside the JDK that nearly all was allocated in or below.
static uint32_t find_caller(const struct sampling *sampling, const struct member *members,
			    const struct growth *growth)
{
	const uint32_t *frames;
	uint32_t depth = (uint32_t)sampling_stack(sampling, growth->stack, &frames);
	for (uint32_t at = 0; at < depth; at++) {
		const struct frame_view *frame = &sampling->frames.items[frames[at]].view;
		double bytes = 0;
		for (size_t i = 0; i < growth->samples && !is_of_jdk(frame->class); i++)
			bytes += has_frame(sampling, members[i].survivor->stack, frame)
					 ? members[i].survivor->weight
					 : 0;
		if (bytes >= COMMON_SHARE * growth->bytes.value)
			return at;
	}
	return depth;
}

static int compare_parts(const void *a, const void *b)
{
	const struct growth_part *left = a, *right = b;
	int order = (left->bytes < right->bytes) - (left->bytes > right->bytes);
	return order ? order : (left->leak > right->leak) - (left->leak < right->leak);
}

static struct error *sum_up(const struct leaks *leaks, const struct member *members,
			    struct growth *growth)
{
	for (size_t i = 0; i < growth->samples; i++) {
		if (!i || members[i].leak != members[i - 1].leak)
			TRY(VECTOR_PUSH(&growth->parts,
					(struct growth_part){ .leak = members[i].leak }));
		growth->parts.items[growth->parts.count - 1].bytes += members[i].survivor->weight;
	}
	VECTOR_SORT(&growth->parts, compare_parts);
	growth->bytes = estimate_bytes(leaks, members, growth->samples);
	growth->stack = leaks->ranking.items[growth->parts.items->leak].stack;
	growth->caller = find_caller(&leaks->sampling, members, growth);
	return NULL;
}

static uint64_t gain_of(const struct growth *growth)
{
	return growth->trend == TREND_TURNOVER ? 0 : (uint64_t)size_change(growth->amounts);
}

// Where nothing was measured, a leak still has older objects than a queue has.
static int compare_growths(const void *a, const void *b)
{
	const struct growth *left = a, *right = b;
	double keys[2][4] = {
		{ left->leads, (double)gain_of(left), left->old_bytes, left->bytes.value },
		{ right->leads, (double)gain_of(right), right->old_bytes, right->bytes.value }
	};
	for (size_t i = 0; i < COUNT_OF(keys[0]); i++)
		if (keys[0][i] != keys[1][i])
			return keys[0][i] < keys[1][i] ? 1 : -1;
	return (left->holder > right->holder) - (left->holder < right->holder);
}

static void rank(struct leaks *leaks)
{
	uint64_t most = 0;
	VECTOR_FOR_EACH (growth, &leaks->growths)
		most = max_u64(most, gain_of(growth));
	VECTOR_FOR_EACH (growth, &leaks->growths)
		growth->leads =
			growth->trend == TREND_GROWING && gain_of(growth) >= most / TRIVIAL_SHARE;
	VECTOR_SORT(&leaks->growths, compare_growths);
}

// A slow leak may have escaped the sampling, or gained only objects that were there before.
static struct error *add_unsampled(struct grouping *grouping)
{
	struct leaks *leaks = grouping->leaks;
	const struct holdings *holdings = &leaks->diff.holdings;
	size_t at = 0;
	for (uint32_t shape = 1; shape < holdings->by_shape.count; shape++) {
		const struct holding *holding = &holdings->by_shape.items[shape];
		bool is_sampled = false;
		for (; at < grouping->members.count && grouping->members.items[at].shape == shape;
		     at++)
			is_sampled = true;
		if (is_sampled || holding->holder != shape || !holding->example ||
		    size_change(holding->amounts) < (int64_t)LEAST_UNSAMPLED)
			continue;
		struct growth growth = { .holder = holding->example };
		find_trend(leaks, shape, (struct sample_counts){ 0 }, &growth);
		TRY(VECTOR_PUSH(&leaks->growths, growth));
	}
	return NULL;
}

static struct error *group(struct grouping *grouping)
{
	struct leaks *leaks = grouping->leaks;
	TRY(list_members(grouping));
	for (size_t at = 0, end; at < grouping->members.count; at = end) {
		const struct member *first = &grouping->members.items[at];
		for (end = at; end < grouping->members.count &&
			       grouping->members.items[end].shape == first->shape;)
			end++;
		TRY(VECTOR_PUSH(&leaks->growths,
				(struct growth){ .holder = first->holder,
						 .samples = (uint32_t)(end - at) }));
		struct growth *growth = &leaks->growths.items[leaks->growths.count - 1];
		TRY(sum_up(leaks, first, growth));
		struct sample_counts samples = add_ages(leaks, first, growth);
		if (leaks_are_measured(leaks))
			find_trend(leaks, first->shape, samples, growth);
	}
	// Whoever names threads does not ask what the others have added.
	if (leaks->sampling.selection == SELECT_ALL)
		TRY(add_unsampled(grouping));
	rank(leaks);
	return NULL;
}

static void view_holders(struct grouping *grouping)
{
	struct viewer *viewer = &grouping->viewer;
	struct growth *growths = grouping->leaks->growths.items;
	size_t count = grouping->leaks->growths.count;
	uint32_t *nodes = viewer_allocate(viewer, count, sizeof(*nodes));
	struct chain *chains = viewer_allocate(viewer, count, sizeof(*chains));
	for (size_t i = 0; nodes && i < count; i++)
		nodes[i] = growths[i].holder;
	if (nodes && chains)
		viewer_check(viewer, chains_find(grouping->ways, nodes, count, chains));
	for (size_t i = 0; chains && i < count; i++) {
		growths[i].chain = viewer_allocate(viewer, 1, sizeof(*growths[i].chain));
		if (growths[i].chain)
			view_chain(viewer, &chains[i], growths[i].chain);
	}
	free(nodes);
	free(chains);
}

struct error *growth_rank(struct leaks *leaks, struct ways *ways)
{
	struct grouping grouping = { .leaks = leaks,
				     .ways = ways,
				     .viewer = viewer_of(&leaks->heap.graph, &leaks->texts) };
	if (viewer_check(&grouping.viewer, group(&grouping)))
		view_holders(&grouping);
	VECTOR_FREE(&grouping.members);
	index_map_deinit(&grouping.entering);
	index_map_deinit(&grouping.leaving);
	return viewer_finish(&grouping.viewer);
}
