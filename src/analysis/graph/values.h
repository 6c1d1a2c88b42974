// The graph keeps no primitive values, so they are read from the file again.
#pragma once

#include "analysis/graph/graph.h"

// It is quickest in the order of the nodes. A failure stays in the graph's reader.
struct rereading {
	struct graph *graph;
	uint32_t node; // whose record `item` is, or 0
	struct hprof_item item;
};

bool reread_object(struct rereading *rereading, uint32_t node);

// A primitive field of an instance, without its sign. False if it has none of that name.
bool reread_number(struct rereading *rereading, uint32_t node, const char *name, uint64_t *ret);
