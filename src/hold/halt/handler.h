// Finds out whose code SIGQUIT would run. /proc only tells that it is caught, and a program that
// embeds a JVM may have set a handler of its own, which shuts it down.
#pragma once

#include "base/cancel.h"
#include "hotspot/vm/vm.h"

// Whether handler_is_hotspots could tell. It does not trace. The error says why not.
MUST_CHECK struct error *handler_can_be_seen(const struct vm *vm);

// Has the VM thread ask the kernel. No other thread is stopped.
MUST_CHECK struct error *handler_is_hotspots(const struct vm *vm, uint64_t deadline,
					     const struct cancel *cancel, bool *ret);
