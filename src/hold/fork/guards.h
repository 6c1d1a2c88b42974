// Whether the JVM can afford a fork. The errors say why not.
#pragma once

#include "hold/fork/terms.h"
#include "hold/needs.h"

// Of memory. `*ret_is_budgeted` says that there is no room for a whole copy, and then `*ret` is
// set. A user who has named the method vouches for limits out of our sight.
MUST_CHECK struct error *guards_check_memory(const struct vm *vm, const struct hold_needs *needs,
					     bool *ret_is_budgeted, struct terms *ret);

// Of all else.
MUST_CHECK struct error *guards_check_fork(const struct vm *vm);
