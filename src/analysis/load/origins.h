// Tells the application's classes from its libraries', by where each was loaded from. It needs no
// values, so it works on a redacted dump too. docs/report.md has the rules.
#pragma once

#include "analysis/graph/graph.h"

// Sets `is_of_application` of each class.
MUST_CHECK struct error *origins_set(struct graph *graph);
