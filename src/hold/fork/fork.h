// What the method protect shares with the method fork, besides FORK_HOLD. An error says why there
// can be no fork.
#pragma once

#include "hold/fork/preparation.h"
#include "hold/fork/twin.h"

MUST_CHECK struct error *fork_check_moment(const struct condition *condition,
					   const struct hold_needs *needs);

// Whatever the heap is made of. `ret_caveat` is as in struct hold_method.
MUST_CHECK struct error *fork_check_means(const struct vm *vm, const struct hold_needs *needs,
					  const char **ret_caveat);
