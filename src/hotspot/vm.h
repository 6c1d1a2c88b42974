// A running HotSpot JVM: what it is, and whether we can read it. Nothing here disturbs it.
#pragma once

#include "hotspot/heap.h"

struct vm {
	const struct process *process;
	struct memory memory; // live, and so changing
	struct library libjvm;
	struct vm_entries entries;
	struct heap heap;
	unsigned version; // 17 for JDK 17
	char release[64];
	const char *collector;
	bool attach_enabled;
	bool heap_forkable; // private memory of ordinary pages
	pid_t vm_thread;
};

// `process` outlives the result.
MUST_CHECK struct error *vm_open(const struct process *process, struct vm *ret);
void vm_close(struct vm *vm);
