// `heapdump leaks`: which code allocated what stays, and what keeps it.
#pragma once

#include "dump/dump.h"
#include "leaks/sampling.h"
#include "report/document.h"

struct leaks_options {
	struct dump_options dump; // its path may be NULL
	struct sampling_settings settings;
	uint64_t duration;
	const struct watch *watch;
	// Called many times a second while it samples. True ends the period.
	bool (*on_sampling)(void *context);
	void *context;
};

// A sample that is strongly reachable.
struct survivor {
	uint32_t sample, stack, node;
	uint32_t leak; // before the leaks are ranked, a number for its kind
	double weight;
	const struct chain *chain;
};

struct leak_thread {
	uint32_t thread, samples;
	double bytes;
};

// The survivors with one class, allocation site and shape of chain.
struct leak {
	const char *class;
	double bytes, objects;
	uint64_t youngest, median, oldest;
	struct survivor *members;
	size_t member_count;
	uint32_t stack;			    // the one with the most bytes
	VECTOR(struct leak_thread) threads; // by bytes
	struct chain_view *chain;
};

struct leaks {
	struct sampling sampling;
	struct dump_summary summary;
	uint64_t started; // in nanoseconds since 1970
	int spool;
	struct graph graph;
	struct chain *chains; // by sample
	VECTOR(struct survivor) survivors;
	VECTOR(struct leak) ranking;
	double bytes;
	struct names texts;
};

// Samples, and takes the snapshot. Call leaks_deinit in any case.
MUST_CHECK struct error *leaks_gather(const struct leaks_options *options, struct leaks *ret);

// Finds the survivors and ranks them.
MUST_CHECK struct error *leaks_analyse(struct leaks *leaks, struct graph_options options);
void leaks_deinit(struct leaks *leaks);

// `top` is 0 for the format's default.
MUST_CHECK struct error *leaks_render(struct leaks *leaks, enum format format, size_t top,
				      struct buffer *to);

// The number of frames that make a stack's site: down to the first that is not the JDK's.
size_t leaks_site_depth(const struct sampling *sampling, uint32_t stack);
