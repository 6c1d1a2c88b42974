#include "leaks/leaks.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "dump/choose/methods.h"
#include "dump/dump.h"
#include "hotspot/roots/handles.h"
#include "leaks/growth.h"
#include "leaks/ranking.h"
#include "leaks/sampler.h"
#include "output/name.h"
#include "output/output.h"
#include "output/spool.h"

#define GRACE (5 * SECOND)

static struct error *refuse_traces(void *context)
{
	(void)context;
	return error_create(
		EXIT_NO_JVM, "leave --dump out",
		"--dump needs a JVM that can be read from outside, and not the method jvm");
}

// So that nobody samples for minutes only to learn that there can be no snapshot.
static struct error *foresee(const struct dump_options *dump, struct dump_summary *summary)
{
	TRY(dump_foresee(dump, summary));
	if (!dump->path)
		return NULL;
	if (summary->decision.method == METHOD_JVM)
		return refuse_traces(NULL);
	char *path;
	TRY(output_name_expand(dump->path, dump->pid, dump->name_time, &path));
	struct error *error = output_check(path, dump->replace);
	free(path);
	return error;
}

static struct error *sample_and_dump(const struct leaks_options *options, struct sampler *sampler,
				     struct leaks *leaks)
{
	struct sampling_settings settings = options->settings;
	settings.longest = options->duration + GRACE;
	TRY(sampler_open(options->dump.pid, methods_trust(&options->dump), &settings,
			 options->cancel, sampler));
	TRY(baseline_take(&options->dump, &leaks->baseline));
	TRY(sampler_begin(sampler));
	leaks->started = clock_read(CLOCK_REALTIME);
	// Two long pauses must not add up to one, as a liveness probe would see them.
	uint64_t end = clock_now() + max_u64(options->duration, leaks->baseline.pauses.longest);
	while (!options->on_sampling(options->context) && clock_now() < end) {
		TRY(sampler_wait_briefly(sampler));
		baseline_mind_memory(&leaks->baseline);
	}
	leaks->sampling.interval = settings.interval;
	leaks->sampling.carries_overshoot = vm_sampler_carries_overshoot(&leaks->summary.jvm);
	TRY(sampler_collect(sampler, &leaks->sampling));

	struct dump_options dump = options->dump;
	dump.spool = &leaks->spool;
	dump.level = dump.path ? dump.level : 1;
	dump.tracked = &leaks->sampling.tracked;
	if (dump.path)
		dump.tracked->pin = refuse_traces;
	return dump_run(&dump, &leaks->summary);
}

struct error *leaks_gather(const struct leaks_options *options, struct leaks *ret)
{
	*ret = (struct leaks){ 0 };
	diff_init(&ret->diff, &(struct diff_options){ 0 });
	TRY(foresee(&options->dump, &ret->summary));
	if (!options->dump.path) // before the sampling, in case it fails
		TRY(spool_create(&ret->spool));
	struct sampler sampler;
	struct error *error = sample_and_dump(options, &sampler, ret);
	sampler_close(&sampler);
	TRY(error);
	baseline_check_method(&ret->baseline, &ret->summary);
	return ret->summary.streamed ? NULL
				     : spool_open_input(ret->summary.file, NULL, NULL, &ret->spool);
}

// Leaves the last snapshot to be added to the holdings.
static struct error *read_baseline(struct leaks *leaks, struct heap_options options)
{
	struct diff *diff = &leaks->diff;
	diff->options.loading = options;
	TRY(diff_survey(diff, NEW_SIDE, &(struct heap_input){ .file = leaks->spool }));
	diff->options.loading.graph.wanted = NULL;
	diff->options.loading.graph.wanted_are_handles = false;
	TRY(diff_read(diff, OLD_SIDE, &(struct heap_input){ .file = leaks->baseline.spool }));
	if (diff->files[OLD_SIDE].truncated)
		return graph_truncation(diff->files[OLD_SIDE].size);
	uint64_t between = subtract_or_zero(diff->files[NEW_SIDE].time, diff->files[OLD_SIDE].time);
	// Those times are by a clock that can be set.
	leaks->running_time =
		max_u64(subtract_or_zero(between * MILLISECOND, leaks->baseline.pauses.total),
			leaks->sampling.duration);
	return NULL;
}

static struct error *measure(struct leaks *leaks, struct ways *ways)
{
	struct diff *diff = &leaks->diff;
	struct viewer viewer = viewer_of(&leaks->heap.graph, &diff->texts);
	diff_add_up(diff, NEW_SIDE, &viewer, ways);
	return viewer_finish(&viewer);
}

static struct error *search_for_samples(const struct graph *graph, struct ways *ways)
{
	TRY(ways_init(ways, graph, NULL));
	VECTOR_FOR_EACH (node, &graph->wanted_nodes)
		ways_want(ways, *node);
	return ways_search(ways);
}

static struct error *find_survivors(struct leaks *leaks, struct ways *ways)
{
	const struct sampling *sampling = &leaks->sampling;
	const u32_vector *nodes = &leaks->heap.graph.wanted_nodes;
	leaks->chains = calloc(nodes->count + 1, sizeof(*leaks->chains));
	if (!leaks->chains)
		return error_out_of_memory();
	TRY(chains_find(ways, nodes->items, nodes->count, leaks->chains));
	for (uint32_t i = 0; i < nodes->count; i++)
		if (leaks->chains[i].root)
			TRY(VECTOR_PUSH(&leaks->survivors,
					(struct survivor){
						.sample = i,
						.stack = sampling->tracked.objects.items[i].stack,
						.node = nodes->items[i],
						.leak = 0,
						.weight = sample_weight(
							sampling, &sampling->samples.items[i]),
						.chain = &leaks->chains[i] }));
	return NULL;
}

static struct error *find_ways(struct leaks *leaks, struct heap_options options)
{
	if (leaks_are_measured(leaks))
		TRY(read_baseline(leaks, options));
	options.allowance = &leaks->diff.allowance;
	TRY(open_heap_load(leaks->spool, &options, &leaks->heap));
	if (leaks->heap.graph.truncated)
		return graph_truncation(leaks->heap.graph.file.size);
	return leaks_are_measured(leaks)
		       ? measure(leaks, &leaks->heap.ways)
		       : search_for_samples(&leaks->heap.graph, &leaks->heap.ways);
}

// The samples alone need much less memory than a comparison does.
static struct error *find_ways_that_fit(struct leaks *leaks, struct heap_options options)
{
	struct error *error = open_heap_explain(&leaks->heap, find_ways(leaks, options));
	if (!error || !leaks_are_measured(leaks) || !error->remedy ||
	    strcmp(error->remedy, OPEN_HEAP_REMEDY) != 0)
		return error;
	error_discard(error);
	baseline_give_up(&leaks->baseline, "there was too little memory to compare the snapshots");
	open_heap_close(&leaks->heap);
	diff_deinit(&leaks->diff);
	diff_init(&leaks->diff, &(struct diff_options){ 0 });
	return open_heap_explain(&leaks->heap, find_ways(leaks, options));
}

struct error *leaks_analyse(struct leaks *leaks, struct heap_options options)
{
	const struct tracked *tracked = &leaks->sampling.tracked;
	u64_vector wanted = { 0 };
	if (!VECTOR_RESERVE(&wanted, tracked->objects.count + 1))
		return error_out_of_memory();
	options.graph.wanted = &wanted;
	options.graph.wanted_are_handles = leaks->summary.decision.method == METHOD_JVM;
	VECTOR_FOR_EACH (object, &tracked->objects)
		wanted.items[wanted.count++] = options.graph.wanted_are_handles
						       ? jni_handle_slot(object->handle)
						       : object->address;
	struct error *error = find_ways_that_fit(leaks, options);
	VECTOR_FREE(&wanted);
	error = error ? error_with_context(error, "cannot analyse the snapshot")
		      : find_survivors(leaks, &leaks->heap.ways);
	if (!error)
		error = ranking_build(leaks);
	if (!error)
		error = growth_rank(leaks, &leaks->heap.ways);
	return open_heap_explain(&leaks->heap, error);
}

void leaks_deinit(struct leaks *leaks)
{
	VECTOR_FOR_EACH (leak, &leaks->ranking) {
		VECTOR_FREE(&leak->threads);
		free(leak->chain);
	}
	VECTOR_FREE(&leaks->ranking);
	VECTOR_FOR_EACH (growth, &leaks->growths) {
		VECTOR_FREE(&growth->parts);
		free(growth->chain);
	}
	VECTOR_FREE(&leaks->growths);
	VECTOR_FREE(&leaks->survivors);
	free(leaks->chains);
	open_heap_close(&leaks->heap);
	diff_deinit(&leaks->diff);
	baseline_deinit(&leaks->baseline);
	names_deinit(&leaks->texts);
	sampling_deinit(&leaks->sampling);
	if (leaks->spool > 0)
		close(leaks->spool);
}
