// One dump, from start to end.
#pragma once

#include "snapshot/snapshot.h"

#define MAX_WORKERS 256

enum dump_stage {
	STAGE_STARTING,
	STAGE_MARKING,
	STAGE_WRITING
};

struct dump_progress {
	enum dump_stage stage;
	uint64_t objects; // found so far
	uint64_t jobs_done, job_count;
	uint64_t file_size;
};

struct dump_options {
	pid_t pid;
	const char *path;
	bool replace;
	int level;
	unsigned workers;
	enum method_choice method;
	uint64_t timeout; // for the whole dump; 0 for none
	// Called many times a second on the calling thread; it must not block. An error ends the
	// dump.
	struct error *(*on_progress)(void *context, const struct dump_progress *progress);
	void *context;
};

struct dump_summary {
	uint64_t objects, classes, threads;
	uint64_t cut_arrays;
	uint64_t plain_size, file_size;
	enum method_choice method;
	char reason[256];
	uint64_t pause, duration;
};

MUST_CHECK struct error *dump_run(const struct dump_options *options, struct dump_summary *ret);
