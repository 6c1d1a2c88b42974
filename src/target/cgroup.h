// The limits that cgroups, version 1 or 2, put on a process. The tightest ancestor counts.
#pragma once

#include "target/process.h"

#define CGROUP_UNLIMITED UINT64_MAX

// Bytes that may still be charged, counting page cache as free. False when the cgroup is out of
// our sight, so that nothing is known.
bool cgroup_spare_memory(const struct process *process, uint64_t *ret);

// Tasks that may still be started.
uint64_t cgroup_spare_tasks(const struct process *process);

// The CPUs that we may use ourselves: the affinity mask, capped by the quota rounded up.
unsigned cgroup_own_cpus(void);
