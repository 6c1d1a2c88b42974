// What we know of the JDK's collections.
#pragma once

#include "analysis/graph/values.h"

void collections_set_roles(struct graph *graph);

// The number of its elements. False if it is no collection that we know.
bool collection_size(struct rereading *rereading, uint32_t node, uint64_t *ret);
