// A copy-on-write child of the JVM, held just before its exit.
#pragma once

#include "hold/ptrace/stub.h"
#include "hold/ptrace/tracee.h"

struct fork {
	struct tracee child;
	bool has_own_files; // it has copies of the JVM's descriptors, and does not share them
};

// Forks from the caught `vm_thread`, and releases it whatever happens.
MUST_CHECK struct error *fork_jvm(struct tracee *vm_thread, const struct stub *stub,
				  struct fork *ret);

// Brings the new child to its exit call, with no open file, and opens its memory.
MUST_CHECK struct error *fork_settle(struct fork *fork, struct memory *ret);

// Gives whole pages back to the system. Reading them fails from then on.
void fork_unmap(struct fork *fork, uint64_t start, uint64_t size);
void fork_discard(struct fork *fork);
