// A copy-on-write child of the JVM, held just before its exit.
#pragma once

#include "hotspot/vm.h"
#include "snapshot/tracee.h"

// Copies the stub into the unused end of the last page of libjvm's code.
MUST_CHECK struct error *fork_place_stub(const struct vm *vm, const struct memory *writable,
					 uint64_t *ret);

// Forks from the caught `vm_thread`, and releases it whatever happens.
MUST_CHECK struct error *fork_jvm(struct tracee *vm_thread, const struct memory *writable,
				  uint64_t stub, struct tracee *child);

// Brings the new child to its exit call, and opens its memory.
MUST_CHECK struct error *fork_settle(struct tracee *child, struct memory *ret);

// Gives whole pages back to the system. Reading them fails from then on.
void fork_unmap(struct tracee *child, uint64_t start, uint64_t size);
void fork_discard(struct tracee *child);
