#include "base/pages.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/numbers.h"

// From this size on, malloc always gives a mapping of its own.
#define LEAST_SIZE (32 * MIB)
#define LEAST_GUARDED_SIZE (256 * KIB)

static bool (*_Atomic guard)(size_t size);

void pages_set_guard(bool (*may_take)(size_t size))
{
	guard = may_take;
}

bool pages_may_take(size_t size)
{
	bool (*may_take)(size_t size) = guard;
	return size < LEAST_GUARDED_SIZE || !may_take || may_take(size);
}

void pages_advise(void *memory, size_t size)
{
	if (!memory || size < LEAST_SIZE)
		return;
	// All of the mapping: were it split, realloc could no longer move it without a copy.
	uintptr_t start = align_down((uintptr_t)memory, (uint64_t)getpagesize());
	madvise((void *)start, (uintptr_t)memory + malloc_usable_size(memory) - start,
		MADV_HUGEPAGE);
}

void *pages_allocate(size_t count, size_t item_size)
{
	void *memory = calloc(max_u64(count, 1), item_size);
	pages_advise(memory, count * item_size);
	return memory;
}
