// How many bytes each object takes in the heap.
#pragma once

#include "analysis/graph/graph.h"

// Replaces the arrays' lengths in `sizes` by every object's size: as our notes give it, or else by
// the object layout that best fits the distances between the ids.
MUST_CHECK struct error *shallow_sizes_set(struct graph *graph);

// Afterwards, that of an object without a note of its own. `length` is 0 unless it is an array.
uint64_t shallow_size(const struct graph *graph, const struct heap_class *class, uint64_t length);
