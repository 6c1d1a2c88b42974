// Groups the survivors by what holds them, and tells growth from turnover by their ages.
#pragma once

#include "leaks/findings.h"

// After ranking_build.
MUST_CHECK struct error *growth_rank(struct leaks *leaks, struct ways *ways);
