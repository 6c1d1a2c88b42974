// The limits that cgroups, version 1 or 2, put on a process. The tightest ancestor counts.
#pragma once

#include "os/proc/process.h"

#define CGROUP_UNLIMITED UINT64_MAX

struct cgroup_memory {
	uint64_t spare; // bytes that may still be charged at most, counting page cache as free
	// Of an ancestor out of our sight, whose other members we cannot see. It is 0 if there may
	// be one that we cannot read, and CGROUP_UNLIMITED if there is none.
	uint64_t hidden_limit;
};

// These give false when the process's cgroup cannot be found or read.
MUST_CHECK bool cgroup_read_memory(const struct process *process, struct cgroup_memory *ret);
MUST_CHECK bool cgroup_spare_tasks(const struct process *process, uint64_t *ret);

// The CPUs that we may use ourselves: the affinity mask, capped by the quota rounded up.
unsigned cgroup_own_cpus(void);
