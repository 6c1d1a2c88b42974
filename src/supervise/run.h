// What `heapdump run` is asked to do, and what came of it.
#pragma once

#include "dump/request.h"
#include "watch/probe.h"

struct run_options {
	struct dump_options dump; // its path is a pattern
	char **command;
	unsigned kinds; // a bit for each oom_kind
	uint64_t max_dumps;
	struct thresholds thresholds;
	bool kills; // a JVM after its error

	// Each is called in a process of its own. `report` may be NULL, and says if it has printed
	// one.
	void *context;
	void (*announce)(void *context, const struct dump_summary *summary);
	bool (*report)(void *context, const struct dump_summary *summary);
	void (*on_gap)(const struct error *gap); // what is not watched
};

struct run_result {
	int wait_status;
	int start_errno; // why the command could not be started, or 0
	VECTOR(struct dump_summary) failures;
	VECTOR(bool) were_reported; // beside those
	uint64_t unlisted_failures;

	// The JVMs that only the hook has watched, though more was asked for, and the first of
	// them.
	uint64_t hook_only_count;
	struct vm_identity hook_only_jvm;
	char hook_only_flag[32];
};
