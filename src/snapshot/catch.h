// Catches the VM thread inside a safepoint that changes nothing. While we hold that one thread,
// the VM itself keeps every Java thread still.
#pragma once

#include "hotspot/vm.h"
#include "snapshot/tracee.h"

// Asks for a thread dump, and stops the seized `vm_thread` as it enters a system call during it.
// `*paused_since` is the last time at which we saw the application run.
MUST_CHECK struct error *catch_safepoint(const struct vm *vm, struct tracee *vm_thread,
					 uint64_t deadline, const struct watch *watch,
					 uint64_t *paused_since);

// After the VM thread's release: waits briefly for the safepoint to end.
void catch_await_resumption(const struct vm *vm);
