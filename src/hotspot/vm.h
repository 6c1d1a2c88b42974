// A running HotSpot JVM: what it is, and whether we can read it. Nothing here disturbs it.
#pragma once

#include "hotspot/heap.h"

// Empty where unknown. The program's arguments are left out, since they may be secret.
struct vm_identity {
	pid_t pid;
	char main_class[256], release[64], collector[16];
};

struct vm {
	const struct process *process;
	struct vm_identity identity;
	bool attach_enabled;
	struct error *unreadable; // why we cannot read it; then what follows may be missing
	struct memory memory;	  // live, and so changing
	struct library libjvm;
	struct vm_entries entries;
	unsigned version; // 17 for JDK 17

	// Known once it has started:
	pid_t vm_thread;
	struct heap heap;
	bool heap_forkable; // private memory of ordinary pages
};

// Succeeds for any HotSpot JVM that we may look at, readable or not. `process` outlives the result.
MUST_CHECK struct error *vm_open(const struct process *process, struct vm *ret);

// The same, but the JVM may still be starting, as when it loads an agent.
MUST_CHECK struct error *vm_open_early(const struct process *process, struct vm *ret);
void vm_close(struct vm *vm);

// Sets the main class from the property sun.java.command.
void vm_identity_set_command(struct vm_identity *identity, const char *command);
