#include "leaks/ranking.h"

#include "model/origin.h"

#define MAX_KEY_WORDS (8 + 3 * MAX_SAMPLED_FRAMES + 2 * MAX_CHAIN_STEPS)

struct key {
	uint64_t words[MAX_KEY_WORDS];
	size_t count;
};

size_t leaks_site_depth(const struct sampling *sampling, uint32_t stack)
{
	const uint32_t *frames;
	size_t count = sampling_stack(sampling, stack, &frames), depth = 0;
	while (depth < count && is_of_jdk(sampling->frames.items[frames[depth++]].view.class))
		continue;
	return depth;
}

// Texts are interned, so their addresses tell them apart.
static void add_site(struct key *key, const struct sampling *sampling, uint32_t stack)
{
	const uint32_t *frames;
	size_t depth =
		sampling_stack(sampling, stack, &frames) ? leaks_site_depth(sampling, stack) : 0;
	key->words[key->count++] = depth;
	for (size_t i = 0; i < depth; i++) {
		const struct frame_view *frame = &sampling->frames.items[frames[i]].view;
		key->words[key->count++] = (uintptr_t)frame->class;
		key->words[key->count++] = (uintptr_t)frame->method;
		key->words[key->count++] = (uint32_t)frame->line;
	}
}

// By name, so that the copies of a class in leaked loaders fall together.
static void add_chain(struct key *key, const struct graph *graph, const struct chain *chain)
{
	key->words[key->count++] = chain->root->kind;
	size_t first = key->count;
	for (const struct chain_step *step = chain->steps; step < chain->steps + chain->step_count;
	     step++) {
		const struct heap_class *mirrored = graph_mirrored(graph, step->referrer);
		uint64_t word =
			(uint64_t)(mirrored ? mirrored : graph_class(graph, step->referrer))->name
				<< 32 |
			slot_field(graph, step->referrer, step->slot);
		bool is_new = step_tells_why(graph, step->referrer, step->slot, step->node);
		for (size_t i = first; is_new && i < key->count; i++)
			is_new = key->words[i] != word;
		if (is_new)
			key->words[key->count++] = word;
	}
}

static struct error *classify(struct leaks *leaks, struct names *kinds)
{
	VECTOR_FOR_EACH (survivor, &leaks->survivors) {
		struct key key = { { graph_class(&leaks->heap.graph, survivor->node)->name }, 1 };
		add_site(&key, &leaks->sampling, survivor->stack);
		add_chain(&key, &leaks->heap.graph, survivor->chain);
		TRY(names_intern(kinds, key.words, key.count * sizeof(*key.words),
				 &survivor->leak));
	}
	return NULL;
}

// Samples are in the order of their time.
static int compare_survivors(const void *a, const void *b)
{
	const struct survivor *left = a, *right = b;
	uint64_t keys[] = { (uint64_t)left->leak << 32 | left->sample,
			    (uint64_t)right->leak << 32 | right->sample };
	return compare_u64(&keys[0], &keys[1]);
}

static int compare_threads(const void *a, const void *b)
{
	const struct leak_thread *left = a, *right = b;
	int order = (left->bytes < right->bytes) - (left->bytes > right->bytes);
	return order ? order : (left->thread > right->thread) - (left->thread < right->thread);
}

static int compare_leaks(const void *a, const void *b)
{
	const struct leak *left = a, *right = b;
	int order = (left->bytes < right->bytes) - (left->bytes > right->bytes);
	return order ? order : (left->members > right->members) - (left->members < right->members);
}

uint64_t survivor_age(const struct leaks *leaks, const struct survivor *survivor)
{
	return subtract_or_zero(leaks->sampling.duration,
				leaks->sampling.samples.items[survivor->sample].time);
}

static struct error *add_thread(struct leak *leak, struct index_map *known, uint32_t thread,
				double bytes)
{
	uint32_t index = (uint32_t)leak->threads.count;
	if (!index_map_get(known, thread + 1, &index)) {
		TRY(VECTOR_PUSH(&leak->threads, (struct leak_thread){ .thread = thread }));
		TRY(index_map_put(known, thread + 1, index));
	}
	leak->threads.items[index].samples++;
	leak->threads.items[index].bytes += bytes;
	return NULL;
}

// `by_stack` is zero before and after.
static void sum_up(const struct leaks *leaks, struct viewer *viewer, double *by_stack,
		   struct leak *leak)
{
	const struct survivor *first = leak->members, *end = first + leak->member_count,
			      *plainest = first;
	struct index_map threads = { 0 };
	leak->stack = first->stack;
	for (const struct survivor *member = first; member < end; member++) {
		const struct sample *sample = &leaks->sampling.samples.items[member->sample];
		leak->bytes += member->weight;
		leak->objects += member->weight / (double)sample->size;
		by_stack[member->stack] += member->weight;
		if (by_stack[member->stack] > by_stack[leak->stack])
			leak->stack = member->stack;
		if (member->chain->length < plainest->chain->length)
			plainest = member;
		viewer_check(viewer, add_thread(leak, &threads, sample->thread, member->weight));
	}
	for (const struct survivor *member = first; member < end; member++)
		by_stack[member->stack] = 0;
	index_map_deinit(&threads);
	VECTOR_SORT(&leak->threads, compare_threads);
	leak->oldest = survivor_age(leaks, first);
	leak->median = survivor_age(leaks, first + leak->member_count / 2);
	leak->youngest = survivor_age(leaks, end - 1);
	leak->class = view_class(viewer, graph_class(&leaks->heap.graph, first->node)->name);
	leak->chain = viewer_allocate(viewer, 1, sizeof(*leak->chain));
	if (leak->chain)
		view_chain(viewer, plainest->chain, leak->chain);
}

struct error *ranking_build(struct leaks *leaks)
{
	struct viewer viewer = viewer_of(&leaks->heap.graph, &leaks->texts);
	struct names kinds = { 0 };
	viewer_check(&viewer, classify(leaks, &kinds));
	names_deinit(&kinds);
	VECTOR_SORT(&leaks->survivors, compare_survivors);
	double *by_stack =
		viewer_allocate(&viewer, leaks->sampling.tracked.stacks.count, sizeof(double));
	for (size_t at = 0; by_stack && !viewer.error && at < leaks->survivors.count;) {
		struct leak leak = { .members = &leaks->survivors.items[at] };
		for (; at < leaks->survivors.count &&
		       leaks->survivors.items[at].leak == leak.members->leak;
		     at++)
			leak.member_count++;
		if (!viewer_check(&viewer, VECTOR_PUSH(&leaks->ranking, leak)))
			break;
		struct leak *added = &leaks->ranking.items[leaks->ranking.count - 1];
		sum_up(leaks, &viewer, by_stack, added);
		leaks->bytes += added->bytes;
	}
	free(by_stack);
	VECTOR_SORT(&leaks->ranking, compare_leaks);
	return viewer_finish(&viewer);
}
