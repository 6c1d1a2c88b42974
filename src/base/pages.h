// Large arrays, on huge pages where the kernel offers them: page faults and TLB misses would take
// a third of the time.
#pragma once

#include <stddef.h>

// As calloc.
void *pages_allocate(size_t count, size_t item_size);

// For memory from malloc and its like.
void pages_advise(void *memory, size_t size);
