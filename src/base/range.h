// Half-open ranges of addresses.
#pragma once

#include "base/containers/vector.h"

struct address_range {
	uint64_t start, end;
};

typedef VECTOR(struct address_range) range_vector;

static inline const void *range_search(const void *items, size_t count, size_t item_size,
				       uint64_t address)
{
	for (size_t low = 0, high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		const uint64_t *bounds =
			(const uint64_t *)((const char *)items + middle * item_size);
		if (address < bounds[0])
			high = middle;
		else if (address >= bounds[1])
			low = middle + 1;
		else
			return bounds;
	}
	return NULL;
}

// In a vector of sorted, disjoint items that begin with a start and an end: the one that holds
// `address`, or NULL.
#define RANGE_FIND(vector, address) \
	range_search((vector)->items, (vector)->count, sizeof(*(vector)->items), address)
