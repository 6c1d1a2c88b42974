// What `heapdump leaks` has gathered, and what it makes of that.
#pragma once

#include "dump/request.h"
#include "leaks/sampling.h"
#include "report/document.h"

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

enum trend {
	TREND_UNKNOWN, // from too few samples
	TREND_GROWING,
	TREND_TURNOVER, // all are young
	TREND_STOPPED,	// all are old
};

struct estimate {
	double value, low, high; // the range is one of 95%
};

// The survivors that one collection or field holds.
struct growth {
	uint32_t holder, samples;
	struct estimate bytes;
	enum trend trend;
	double bytes_per_minute, old_bytes; // the latter are from the first half of the period
	uint64_t youngest, oldest;
	VECTOR(struct growth_part {
		uint32_t leak; // its place in the ranking
		double bytes;
	})
	parts; // by bytes
	uint32_t stack,
		caller; // the frame of that stack that most have; its depth if there is none
	struct chain_view *chain; // to the holder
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
	VECTOR(struct growth) growths; // the fastest first
	double bytes;
	struct names texts;
};
