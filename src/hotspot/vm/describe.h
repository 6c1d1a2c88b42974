// What a JVM's memory says about it, whether that is live or in a core.
#pragma once

#include "hotspot/vm/vm.h"

// Needs the memory and libjvm. Fills in the entries and the identity, and fails if we cannot read
// it.
MUST_CHECK struct error *describe_vm(struct vm *vm);
MUST_CHECK struct error *describe_heap(struct vm *vm);

// The libjvm of a HotSpot JVM among `maps`, or an error that names what else it is. `what` names
// the process, and `executable` is its file or -1.
MUST_CHECK struct error *describe_find_libjvm(const struct maps *maps, const char *what,
					      int executable, const struct mapping **ret);
