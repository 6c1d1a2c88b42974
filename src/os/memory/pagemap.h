// What the kernel tells of each page of a process: see pagemap in its admin guide.
#pragma once

#include "os/memory/memory.h"

#define PAGE_PRESENT ((uint64_t)1 << 63)
#define PAGE_SWAPPED ((uint64_t)1 << 62)
#define PAGE_OF_FILE ((uint64_t)1 << 61)
#define PAGE_GUARD ((uint64_t)1 << 58)	     // which counts as swapped too
#define PAGE_EXCLUSIVE ((uint64_t)1 << 56)   // no other process maps it
#define PAGE_FRAME (((uint64_t)1 << 55) - 1) // 0 without CAP_SYS_ADMIN

// Its `read` is NULL after a failure. Call memory_close in any case.
struct memory pagemap_open(const struct process *process);

// An entry for each of `count` pages from `address` on. What cannot be read is 0.
void pagemap_read(const struct memory *pagemap, uint64_t address, uint64_t *to, size_t count);

// The frame of the kernel's shared page of zeros, or 0 if we may not know it.
uint64_t pagemap_zero_frame(void);
