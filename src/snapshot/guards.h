// Whether the JVM can afford a fork.
#pragma once

#include "hotspot/vm.h"

// `own_memory` is what we will use ourselves. The error says why not.
MUST_CHECK struct error *guards_check_fork(const struct vm *vm, uint64_t own_memory);
