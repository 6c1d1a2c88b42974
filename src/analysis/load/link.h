// Turns ids into nodes.
#pragma once

#include "analysis/graph/graph.h"

// Makes the graph's edges out of the ids in `references`, which it leaves empty. Also looks up
// the roots, the objects with noted sizes, and the wanted ids. An id without an object is null.
MUST_CHECK struct error *link_graph(struct graph *graph, struct packed *references,
				    const struct graph_options *options);
