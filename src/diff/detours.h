// A shared object can be reached by another chain in each heap, as a connection is through
// whichever of its messages are waiting. What it holds has not moved for that.
#pragma once

#include "diff/holdings.h"

// Where one shape is gone and another is new, and they alone lead to the same kinds and numbers of
// shared objects, counts all that the old heap had below the first for the second.
MUST_CHECK struct error *detours_join(struct holdings *holdings);
