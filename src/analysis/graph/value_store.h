// Reading values out of the file's order unpacks a block for each. Once a reader has often turned
// back, the small records of the classes that it has read are copied to memory, in one pass.
#pragma once

#include "analysis/graph/values.h"

// Readers on one thread may share it. Call value_store_deinit in any case.
MUST_CHECK struct error *value_store_init(struct value_store *store, const struct graph *graph);
void value_store_deinit(struct value_store *store);

// To be called often, between reads.
MUST_CHECK struct error *value_store_update(struct value_reader *values);
