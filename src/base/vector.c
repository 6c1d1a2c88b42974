#include "base/vector.h"

#include <string.h>

#include "base/numbers.h"
#include "base/pages.h"

bool vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t new_capacity = max_u64(max_u64(wanted, 4), *capacity + *capacity / 2);
	if (!pages_may_take((new_capacity - *capacity) * item_size))
		return false;
	void *old_items;
	memcpy(&old_items, items, sizeof(old_items));
	void *new_items = reallocarray(old_items, new_capacity, item_size);
	if (!new_items)
		return false;
	pages_advise(new_items, new_capacity * item_size);
	memcpy(items, &new_items, sizeof(new_items));
	*capacity = new_capacity;
	return true;
}
