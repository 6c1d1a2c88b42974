// What collections contain, without their nodes and arrays.
#pragma once

#include "analysis/graph/library_collections.h"

// A subclass outside the JDK counts too, and an array of objects is a list.
enum collection_kind entries_kind(const struct graph *graph, uint32_t node);

MUST_CHECK struct error *entries_visit(const struct graph *graph, uint32_t node,
				       entry_visitor *visit, void *context);

// The key, if `slot` of `referrer` is the value in a node of one of the JDK's maps; otherwise 0.
uint32_t entries_key_at(const struct graph *graph, uint32_t referrer, uint32_t slot);
