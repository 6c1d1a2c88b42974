// The tables that a query can name.
#pragma once

#include "query/table.h"

// They end with NULL.
extern const struct table_kind *const GRAPH_TABLES[], *const THREAD_TABLES[];

// All objects, or those of one class with its subtypes. `table` is zeroed but for its `querying`.
extern const struct table_kind OBJECTS_TABLE;
MUST_CHECK struct error *objects_table_init(struct table *table, const char *class_name);
