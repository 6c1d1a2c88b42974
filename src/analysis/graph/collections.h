// What we know of collections: the JDK's here, and the others' in library_collections.h.
#pragma once

#include "analysis/graph/values.h"

void collections_set_roles(struct graph *graph);

// Of the nearest of its classes that is of java.util; empty if there is none.
const char *collection_jdk_name(const struct graph *graph, uint32_t node);

// A map, a list, a set or a queue that we know, or an instance of a subclass.
bool collection_is_known(const struct graph *graph, uint32_t node);

// The collection that does the work of a set or a wrapper; or `node` itself.
uint32_t collection_inside(const struct graph *graph, uint32_t node);

// The number of its elements. False if it is no collection that we know.
bool collection_size(struct value_reader *values, uint32_t node, uint64_t *ret);
