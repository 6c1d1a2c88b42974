// Whether the JVM can afford a fork.
#pragma once

#include "hotspot/vm/vm.h"

// `own_memory` is what we will use ourselves. A user who has `named` the method vouches for limits
// out of our sight. The error says why not.
MUST_CHECK struct error *guards_check_fork(const struct vm *vm, uint64_t own_memory, bool named);
