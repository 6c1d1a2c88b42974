// Strings and primitive arrays that have the same contents as another. Of each such group, the
// first in the file is the one that would stay.
#pragma once

#include "analysis/passes/waste.h"

// The graph has digests, and the search for ways has gone everywhere.
MUST_CHECK struct error *duplicates_find(const struct ways *ways, struct waste_visitor visitor);
