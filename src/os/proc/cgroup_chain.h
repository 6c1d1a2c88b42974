// Finds the directories of a process's cgroup and of its ancestors, in version 1 or 2.
#pragma once

#include "os/proc/process.h"

#define MAX_CGROUP_DEPTH 64

struct cgroup_chain {
	int directories[MAX_CGROUP_DEPTH]; // from its own up to the highest that we can see
	unsigned count;			   // 0 if no cgroup can limit it
	bool unified;			   // version 2
};

// False if its cgroup cannot be found. Call cgroup_chain_close in any case.
MUST_CHECK bool cgroup_chain_open(const struct process *process, const char *controller,
				  struct cgroup_chain *ret);
void cgroup_chain_close(struct cgroup_chain *chain);

// Whether `directory`, from another chain, is in this one too.
bool cgroup_chain_has(const struct cgroup_chain *chain, int directory);
