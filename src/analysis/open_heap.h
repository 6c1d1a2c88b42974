// A heap that stays in memory, to be asked about any of its objects.
#pragma once

#include "analysis/passes/ways.h"

struct open_heap {
	struct graph graph;
	struct tree tree;
	struct ways ways; // to all that is strongly reachable, each with its shape
	bool is_redacted;
};

// As graph_load. Call open_heap_close in any case; until then `ret` must stay where it is.
MUST_CHECK struct error *open_heap_load(int file, const struct graph_options *options,
					struct open_heap *ret);
void open_heap_close(struct open_heap *heap);
