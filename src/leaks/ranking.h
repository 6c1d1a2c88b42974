// Groups the survivors into leaks.
#pragma once

#include "leaks/findings.h"

// Reorders the survivors, so that each leak's are together.
MUST_CHECK struct error *ranking_build(struct leaks *leaks);

// The number of frames that make a stack's site: down to the first that is not the JDK's.
size_t leaks_site_depth(const struct sampling *sampling, uint32_t stack);

uint64_t survivor_age(const struct leaks *leaks, const struct survivor *survivor);
