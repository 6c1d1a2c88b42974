// Facts about the kernel that we run on.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

bool kernel_is_at_least(unsigned long major, unsigned long minor);

// The time between two timer interrupts.
uint64_t kernel_tick(void);

// How many CPUs this thread may run on; 0 stands for ourselves. All, if that cannot be read.
uint64_t kernel_cpus_of(pid_t thread);
uint64_t kernel_cpus(void);

// Whether a process may get transparent huge pages; `asks` is whether it asks for them.
bool kernel_gives_huge_pages(bool asks);

// Asks that this thread, or with 0 our own, be run soon after it wakes, in short turns. It gets no
// more time in all. Kernels before 6.12 ignore that.
void kernel_ask_short_turns(pid_t thread);
