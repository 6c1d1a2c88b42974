// What a live JVM is doing at this moment.
#pragma once

#include "hotspot/vm.h"

enum vm_phase {
	PHASE_RUNNING,
	PHASE_PAUSED, // coming to a safepoint, or at one that changes the heap, classes or stacks
	PHASE_STILL,  // at a safepoint that changes nothing
};

// The answer lasts only while the VM thread is held.
MUST_CHECK struct error *vm_read_phase(const struct vm *vm, enum vm_phase *ret);
