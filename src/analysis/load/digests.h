// What it takes to tell equal strings and arrays, without keeping their contents.
#pragma once

#include "analysis/graph/graph.h"

// Of a primitive array, a hash of its type and elements. Of a String, its coder. Otherwise 0.
uint64_t digest_of(struct hprof_reader *reader, const struct heap_class *class,
		   const struct hprof_item *item);
