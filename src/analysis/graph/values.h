// The graph keeps no primitive values, so they are read from the file again.
#pragma once

#include "analysis/graph/graph.h"

// A copy of the small records of some classes; see value_store.h.
struct value_store {
	enum {
		CLASS_UNREAD,
		CLASS_READ,
		CLASS_STORED
	} * classes;
	uint32_t turns; // back in the file, for a class that is not stored
	unsigned fill_count;
	struct packed starts;  // by node, and one more; empty until it is filled
	VECTOR(uint8_t) bytes; // each record has a spare one before it, so that none is empty
};

// Each caller has its own. It is quickest in the order of the nodes, and keeps its first error.
struct value_reader {
	const struct graph *graph;
	struct hprof_file file;
	struct hprof_reader records;
	uint32_t node; // whose record `item` is, or 0
	struct hprof_item item;
	struct value_store *store; // may be NULL
	uint64_t counting_steps;   // all collections together get one for each edge of the graph
};

// Call value_reader_close in any case.
struct value_reader value_reader_open(const struct graph *graph);
// The same for one pass through the whole file, which the graph's workers unpack ahead.
struct value_reader value_reader_open_for_pass(const struct graph *graph);
MUST_CHECK struct error *value_reader_close(struct value_reader *values);

bool reread_object(struct value_reader *values, uint32_t node);

// The size of an instance's values or of an array's elements, as the file has them.
uint64_t reread_size(struct value_reader *values, uint32_t node);

// Up to HPROF_MAX_VIEW bytes of those, valid until the next read; NULL on failure.
const uint8_t *reread_bytes(struct value_reader *values, uint32_t node, uint64_t offset,
			    size_t size);

// A number there, without its sign; 0 on failure.
uint64_t reread_bits(struct value_reader *values, uint32_t node, uint64_t offset, unsigned size);

// A primitive field of an instance, without its sign. False if it has none of that name.
bool reread_number(struct value_reader *values, uint32_t node, const char *name, uint64_t *ret);
