// What changed outside the heap, by kind and by owner. Unless both dumps have accounts that were
// made alike, these write nothing, or null.
#pragma once

#include "diff/holdings.h"
#include "model/account.h"

// A line, if that has grown more than the heap.
void write_native_growth(struct document *document,
			 const struct account accounts[static SIDE_COUNT], int64_t heap_growth);

// A section, if anything has changed much. `top` is 0 for the usual number of owners.
void write_native_changes(struct document *document,
			  const struct account accounts[static SIDE_COUNT], size_t top);
void json_native_changes(struct json *json, const struct account accounts[static SIDE_COUNT]);
