// What a process can still afford.
#pragma once

#include "target/process.h"

// Threads or processes that it may still start, by its cgroup and RLIMIT_NPROC.
uint64_t headroom_tasks(const struct process *process);

// Bytes that it may still map, by RLIMIT_AS.
uint64_t headroom_address_space(const struct process *process);

// Bytes of memory that we can take ourselves, by our cgroup, the machine and RLIMIT_AS.
uint64_t headroom_own_memory(void);

// Whether this file or directory is on a file system that takes memory for what is written.
bool is_in_memory(int file);
