// Groups the survivors into leaks.
#pragma once

#include "leaks/leaks.h"

// Reorders the survivors, so that each leak's are together.
MUST_CHECK struct error *ranking_build(struct leaks *leaks);
