// Turns ids into nodes.
#pragma once

#include "analysis/graph/graph.h"

// Makes the graph's edges out of the memory of `references`, which it leaves empty. Also looks up
// the roots, the objects with noted sizes, and the wanted ids. An id without an object is null.
MUST_CHECK struct error *link_graph(struct graph *graph, u64_vector *references,
				    const struct graph_options *options);
