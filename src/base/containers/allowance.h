// A bound on the large arrays of one analysis. Past it they are kept in temporary files, which the
// kernel can write out and drop, so that they count against no limit.
//
// Any allocation may move all arrays to files. So only one thread allocates, and never while others
// use the arrays.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_ALLOWED_ARRAYS 512

// With files, the arrays may take so many times the memory. More would wait on the disk for hours.
#define ALLOWANCE_STRETCH 4

// Zero it, and set the first three. They may be set again while it has arrays.
struct allowance {
	uint64_t memory;
	uint64_t certain; // beyond this, only the files' pages may take `memory`
	// Gives an empty file on a disk with room for `size` bytes, or -1.
	int (*create_file)(uint64_t size);

	uint64_t aside;
	bool has_used_files;
	size_t count;
	struct allowed_array {
		uint8_t *bytes;
		size_t size;
		int file; // -1 while it is in memory
	} arrays[MAX_ALLOWED_ARRAYS];
};

// Takes what is allocated elsewhere off the memory. False if nothing is left.
bool allowance_set_aside(struct allowance *allowance, uint64_t size);

// What is certainly left of the memory.
uint64_t allowance_spare(const struct allowance *allowance);

// As calloc, realloc and free. Small arrays do not count, and none does if `allowance` is NULL.
void *allowance_allocate(struct allowance *allowance, size_t count, size_t item_size);
void *allowance_resize(struct allowance *allowance, void *memory, size_t old_size, size_t size);
void allowance_free(struct allowance *allowance, void *memory);
