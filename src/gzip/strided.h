// A deflate encoder for records that are grouped by class. Within a run of records of one size it
// compares each byte with that of the record before, and searches for nothing. Elsewhere it looks
// up one earlier place by a hash.
#pragma once

#include "base/containers/vector.h"

// Records of `stride` bytes each. Any hint gives correct output.
struct stride_run {
	size_t start, end;
	uint32_t stride;
};

// Ordered and disjoint.
typedef VECTOR(struct stride_run) stride_runs;

// One thread uses one. NULL when memory is short; free it with free.
struct strided *strided_create(void);
size_t strided_bound(size_t size);

// Compresses the bytes from `start` to `end` by themselves, and gives the size.
size_t strided_deflate(struct strided *strided, const uint8_t *bytes, size_t start, size_t end,
		       const stride_runs *runs, uint8_t *to);
