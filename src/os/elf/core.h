// An ELF core file, from the kernel or from gcore. What it leaves out of mapped files comes from
// those files.
#pragma once

#include "os/elf/library.h"

struct core_segment {
	uint64_t start, end;
	uint64_t stored_size, offset;
};

// Raw, as the CPU's ptrace structures. They point into the core's notes.
struct core_thread {
	const void *registers, *vectors;
	size_t registers_size, vectors_size;
};

struct core {
	const char *path, *sysroot;
	int file;
	pid_t pid;
	VECTOR(struct core_segment) segments; // in address order
	struct maps files;		      // its text holds the notes
	_Atomic int *descriptors;	      // for each of `files`; opened when first needed
	VECTOR(struct core_thread) threads;
};

// `sysroot` may be NULL. Both texts outlive the result. Call core_close even after a failure.
MUST_CHECK struct error *core_open(const char *path, const char *sysroot, struct core *ret);
void core_close(struct core *core);
struct memory core_memory(const struct core *core);

// Whether this address is in the core itself, and not taken from a file.
bool core_stores(const struct core *core, uint64_t address);

// `mapping` is among the core's files. Fails unless the file is the one that the process had.
MUST_CHECK struct error *core_open_library(struct core *core, const struct mapping *mapping,
					   struct library *ret);
MUST_CHECK NEVER_NULL struct error *core_reject_library(const struct core *core,
							const struct mapping *mapping);
