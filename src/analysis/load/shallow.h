// How many bytes each object takes in the heap.
#pragma once

#include "analysis/graph/graph.h"

// Replaces the arrays' lengths in `sizes` by every object's size: as our notes give it, or else by
// the object layout that best fits the distances between the ids.
void shallow_sizes_set(struct graph *graph);
