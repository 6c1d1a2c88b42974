// Bytes that can be read at any offset, such as a file or what it decompresses to.
#pragma once

#include <stdint.h>

#include "base/cancel.h"

struct input {
	// Sets `*ret` to the count, which is below `size` only at the end.
	struct error *(*read)(void *context, uint64_t offset, void *to, size_t size, size_t *ret);
	void *context;
};

MUST_CHECK static inline struct error *input_read(struct input input, uint64_t offset, void *to,
						  size_t size, size_t *ret)
{
	return input.read(input.context, offset, to, size, ret);
}

// Any thread may read it. The caller keeps `file`.
struct input input_of_file(int file);
