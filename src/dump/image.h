// A still JVM, with its classes read.
#pragma once

#include "hotspot/classes.h"

struct image {
	const struct vm *vm;
	const struct heap *heap;
	const struct memory *memory;
	struct class_table classes;
	struct reader reader; // for the calling thread only
};

// Call image_close even after a failure.
MUST_CHECK struct error *image_open(const struct vm *vm, const struct memory *memory,
				    const struct watch *watch, struct image *ret);
void image_close(struct image *image);

// Hands over the reader's error.
MUST_CHECK struct error *image_check(struct image *image);
