// The limits that cgroups, version 1 or 2, put on a process. The tightest ancestor counts.
#pragma once

#include "os/proc/cgroup_chain.h"

#define CGROUP_UNLIMITED UINT64_MAX

// Open, so that it can be read often.
struct cgroup_memory {
	struct cgroup_chain chain;
	// Of an ancestor out of our sight, whose other members we cannot see. It is 0 if there may
	// be one that we cannot read, and CGROUP_UNLIMITED if there is none.
	uint64_t hidden_limit;
	// Even a limit in sight, with containers that are not, as with Kubernetes' pod-level
	// resources.
	bool may_be_shared;
	bool is_urgent; // so page cache that is yet to be written does not count as free
};

// These give false when the process's cgroup cannot be found or read. Call cgroup_memory_close in
// any case.
MUST_CHECK bool cgroup_memory_open(const struct process *process, struct cgroup_memory *ret);
MUST_CHECK bool cgroup_spare_tasks(const struct process *process, uint64_t *ret);

// Bytes that may still be charged at most, counting page cache as free.
MUST_CHECK bool cgroup_memory_spare(const struct cgroup_memory *memory, uint64_t *ret);

// Of the cgroup that has least to spare: its limit, and the bytes that it cannot reclaim. While
// all that it uses is below `share` of the limit and below `size`, that is given instead, since it
// is quicker to read. False if there is no limit, or it cannot be read.
MUST_CHECK bool cgroup_memory_use(const struct cgroup_memory *memory, double share, uint64_t size,
				  uint64_t *ret_used, uint64_t *ret_limit);

// In bytes, what a cgroup cannot reclaim.
struct cgroup_charges {
	uint64_t anonymous, shared, kernel;
};

// Of the same cgroup as cgroup_memory_use, and false in the same cases.
MUST_CHECK bool cgroup_memory_charges(const struct cgroup_memory *memory,
				      struct cgroup_charges *ret);

// How many of its processes the kernel has killed for memory.
uint64_t cgroup_oom_kills(const struct cgroup_memory *memory);

// Whether one of the limits that we can see there is on us too.
bool cgroup_memory_is_shared(const struct cgroup_memory *memory);
void cgroup_memory_close(struct cgroup_memory *memory);

// CGROUP_UNLIMITED if none can be seen.
uint64_t cgroup_memory_limit(const struct process *process);

// The CPUs that we may use ourselves: the affinity mask, capped by the quota.
unsigned cgroup_own_cpus(void);

// Whether we are under a quota of CPU time. True also if that cannot be read.
bool cgroup_may_have_own_quota(void);
