// What a class keeps alive: its statics, its mirror's own fields, its resolved constants, and
// the handles of its loader's data. These are edges, not roots, or loader leaks would be hidden.
#pragma once

#include "hotspot/classes/classes.h"

// One ClassLoaderData. Its classes are a run of the table, newest first.
struct loader {
	uint64_t data, object;
	size_t first_class, end_class;
	bool is_boot;
};

typedef VECTOR(struct loader) loader_vector;

void class_edges_read(struct reader *reader, const struct heap *heap, const loader_vector *loaders,
		      struct class_table *table);
