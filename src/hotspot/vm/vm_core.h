// The JVM in a core file.
#pragma once

#include "hotspot/vm/vm.h"

// Succeeds only for a readable one. `core` outlives the result.
MUST_CHECK struct error *vm_open_core(struct core *core, struct vm *ret);
