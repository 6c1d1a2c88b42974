// A HotSpot JVM, running or in a core file: what it is, and whether we can read it. Nothing here
// disturbs it.
#pragma once

#include "hotspot/gc/heap.h"
#include "os/elf/core.h"

// Empty where unknown. The program's arguments are left out, since they may be secret.
struct vm_identity {
	pid_t pid;
	char main_class[256], release[64], collector[16];
};

struct vm {
	const struct process *process; // NULL for a core
	const struct core *core;       // NULL for a running JVM
	struct vm_identity identity;
	bool attach_enabled;
	struct error *unreadable; // why we cannot read it; then what follows may be missing
	struct memory memory;	  // of a running JVM, this changes
	struct library libjvm;
	struct vm_entries entries;
	const struct collector *collector;

	// Known once it has started:
	pid_t vm_thread; // 0 if it is unreadable and has not named its threads
	struct heap heap;
	bool heap_forkable; // private memory of ordinary pages
};

void vm_close(struct vm *vm);

// Sets the main class from the properties sun.java.command and java.class.path, which may be empty.
void vm_identity_set_command(struct vm_identity *identity, const char *command,
			     const char *class_path);

// By its release, which is known even of a JVM that we cannot read. The second is true where the
// allocation sampler takes the size of a sampled object off the next distance.
bool vm_lacks_sampler(const struct vm_identity *identity);
bool vm_sampler_carries_overshoot(const struct vm_identity *identity);

// Whether SIGQUIT makes it replace an attach socket that was deleted. False if that is unknown.
bool vm_restarts_listener(const struct vm_identity *identity);
