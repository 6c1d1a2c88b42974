// How much there is in a JVM, roughly: it may be running while we look.
#pragma once

#include "hotspot/vm/vm.h"

struct vm_extent {
	uint64_t heap_used; // with garbage
	uint64_t classes;
	bool has_moves; // so references must be resolved
};

struct vm_extent vm_measure(const struct vm *vm);
