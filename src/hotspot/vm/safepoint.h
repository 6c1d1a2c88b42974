// What a JVM is doing at this moment.
#pragma once

#include "hotspot/vm/vm.h"

enum vm_phase {
	PHASE_RUNNING,
	PHASE_STOPPING,	 // it waits for threads to reach a safepoint
	PHASE_UNSETTLED, // at a safepoint that may change the heap, classes or stacks
	PHASE_STILL,	 // at a safepoint that changes nothing
};

// Without .symtab the VM's state is hidden, and we follow two of its performance counters: the
// time to reach safepoints moves when one begins, and the time in them when it ends.
struct phase_probe {
	const struct vm *vm;
	uint64_t counters[2]; // their addresses, or 0
	uint64_t before[2];   // their values at the last end that we saw
	bool expects_end;
};

struct phase_probe phase_probe_start(const struct vm *vm);

// Whether a safepoint can be recognised at all.
bool phase_can_be_seen(const struct vm *vm);

// The answer lasts only while the VM thread is held. `waking` says that it is in a futex call,
// which may come after a safepoint's end but before the counters show that.
MUST_CHECK struct error *phase_read(struct phase_probe *probe, bool waking, enum vm_phase *ret);

// Call the first while the VM thread is held in PHASE_STILL. The VM's state changes before it frees
// each thread, which after a fork takes a page fault for each; only the counter waits for that.
void phase_expect_end(struct phase_probe *probe);
bool phase_has_ended(struct phase_probe *probe);

// For a core, which cannot wait for a better moment: whether the heap or the classes are half
// changed.
MUST_CHECK struct error *phase_is_torn(const struct vm *vm, bool *ret);

// Whether `operation` is of the class whose vtable this entry is.
bool phase_operation_is(const struct vm *vm, uint64_t operation, enum vm_entry vtable);

// Whether the safepoint of `VM.classloader_stats` can be recognised, as that of a thread dump can.
bool phase_shows_loader_stats(const struct vm *vm);
