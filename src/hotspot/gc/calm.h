// Whether a collector that works beside the application lets us read the heap just now.
#pragma once

#include "hotspot/vm/vm.h"

// It has found objects dead, but weak references and class loaders may still lead to them. False if
// that cannot be read: the dump then finds the fault.
bool calm_awaits_clearing(const struct vm *vm);

// Whether an object or a stack is half moved. The answer lasts only while all threads stand still.
MUST_CHECK struct error *calm_is_torn(const struct vm *vm, bool *ret);
