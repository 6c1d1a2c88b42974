// Facts about the kernel that we run on.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

bool kernel_is_at_least(unsigned long major, unsigned long minor);

// Whether a file of /proc/sys starts with one of these. True also if it cannot be read.
bool kernel_setting_may_be(const char *path, const char *first_characters);

// A line of /proc/meminfo, in bytes.
uint64_t kernel_memory_figure(const char *key, uint64_t fallback);
bool kernel_may_swap(void);

// Whether the OOM killer waits for 2 s for a victim to end, before it looks for the next.
bool kernel_delays_oom_reaper(void);

// Whether it is set to panic, or to kill whoever has asked for memory.
bool kernel_may_skip_oom_scores(void);

// How many CPUs this thread may run on; 0 stands for ourselves. All, if that cannot be read.
uint64_t kernel_cpus_of(pid_t thread);

// Whether a process may get transparent huge pages; `asks` is whether it asks for them.
bool kernel_gives_huge_pages(bool asks);

// Whether any shared memory has some, or may get some. True if that cannot be read.
bool kernel_may_share_huge_pages(void);

// Asks that this thread, or with 0 our own, be run soon after it wakes, in short turns. It gets no
// more time in all. Kernels before 6.12 ignore that.
void kernel_ask_short_turns(pid_t thread);
