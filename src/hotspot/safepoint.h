// What a live JVM is doing at this moment.
#pragma once

#include "hotspot/vm.h"
#include "model/oom.h"

enum vm_phase {
	PHASE_RUNNING,
	PHASE_STOPPING,	 // it waits for threads to reach a safepoint
	PHASE_UNSETTLED, // at a safepoint that may change the heap, classes or stacks
	PHASE_STILL,	 // at a safepoint that changes nothing
};

// The answer lasts only while the VM thread is held.
MUST_CHECK struct error *vm_read_phase(const struct vm *vm, enum vm_phase *ret);

struct oom_event {
	bool happened;
	enum oom_kind kind;
	char message[128];
	uint64_t stack_address; // some place in the stack of the thread that failed, or 0
};

// Whether the JVM waits for its -XX:OnOutOfMemoryError command. It is at a safepoint then, and
// does not answer attach. Works for an unreadable JVM too, which does not tell us the error.
struct oom_event vm_read_hook(const struct vm *vm);
