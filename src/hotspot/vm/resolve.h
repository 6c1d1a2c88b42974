// Asks a VM for all that entries.def lists.
#pragma once

#include "hotspot/vm/entries.h"

MUST_CHECK struct error *entries_resolve(const struct library *libjvm, const struct memory *memory,
					 struct vm_entries *ret);

// Fails with one error that lists the required entries that the VM lacks.
MUST_CHECK struct error *entries_require_all(const struct vm_entries *entries);
