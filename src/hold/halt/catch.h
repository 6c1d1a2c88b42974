// Catches the VM thread, mostly as it enters a system call. While we hold that one thread no
// collection can begin; and if it is at a safepoint, the VM itself keeps every Java thread still.
#pragma once

#include "hold/ptrace/tracee.h"
#include "hotspot/vm/safepoint.h"

struct catch
{
	const struct vm *vm;
	struct tracee *vm_thread; // seized
	const struct cancel *cancel;
	pid_vector *readers; // of replies, for attach_reap
	struct phase_probe probe;
	enum vm_phase phase;
	uint64_t paused_since; // the last time at which we saw the application run
};

// Asks for something that changes nothing, and catches the safepoint of that.
MUST_CHECK struct error *catch_safepoint(struct catch *catch, uint64_t deadline);

// Takes the first moment at which nothing is half done, at a safepoint or not.
MUST_CHECK struct error *catch_settled(struct catch *catch, uint64_t deadline);

// After the VM thread's release: waits briefly for the safepoint to end.
void catch_await_resumption(struct phase_probe *probe);
