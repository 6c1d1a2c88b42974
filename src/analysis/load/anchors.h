// Completes the roots of a linked graph.
#pragma once

#include "analysis/graph/graph.h"

// Drops roots without an object, adds the classes that can never be unloaded, hangs each thread's
// locals under it, and in a truncated file roots what has lost its holders. Sorts them by kind.
MUST_CHECK struct error *anchor_graph(struct graph *graph);
