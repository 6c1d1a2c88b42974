// A private directory in which a JVM can write a file for us. It is removed with all that is in
// it, even if we are killed.
#pragma once

#include <limits.h>

#include "base/child.h"
#include "os/proc/process.h"

#define SCRATCH_DUMP_NAME "heap.hprof"

enum scratch_use {
	SCRATCH_FOR_DUMP,
	SCRATCH_FOR_SOCKET
};

struct scratch {
	char path[PATH_MAX]; // as the JVM sees it
	char name[48];
	enum scratch_use use;
	int parent, directory;
	struct janitor janitor;
};

// Tries `preferred`, one of our own directories or NULL, then the JVM's usual places.
MUST_CHECK struct error *scratch_create(const struct process *process, const char *preferred,
					enum scratch_use use, struct scratch *ret);
void scratch_remove(struct scratch *scratch);
