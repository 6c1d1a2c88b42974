// A shared library that a process has loaded: where its segments and symbols are.
#pragma once

#include <elf.h>

#include "os/memory/memory.h"
#include "os/proc/maps.h"

#define LIBRARY_HEADER_SIZE 4096

#if defined(__x86_64__)
#define OWN_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define OWN_MACHINE EM_AARCH64
#else
#error "heapdump builds for x86-64 and aarch64"
#endif

static inline bool elf_machine_is_known(unsigned machine)
{
	return machine == EM_X86_64 || machine == EM_AARCH64;
}

struct library {
	unsigned machine;
	uint64_t bias; // what the loader added to the file's addresses
	uint64_t text_end;
	uint64_t data_start, data_end; // its variables, in whole words
	uint64_t dynamic;
	int file; // for .symtab; -1 when it has been removed or replaced
};

// `mapping` is the library's first. Call library_close even after a failure.
MUST_CHECK struct error *library_open(const struct process *process, const struct memory *memory,
				      const struct mapping *mapping, struct library *ret);

// The same from its file, which begins with `page`. Takes `file`, even on failure.
MUST_CHECK struct error *library_from_file(int file, const uint8_t page[LIBRARY_HEADER_SIZE],
					   const struct mapping *mapping, struct library *ret);

// The same without its file, so the result need not be closed.
MUST_CHECK struct error *library_from_memory(const struct memory *memory, const struct maps *maps,
					     const struct mapping *mapping, struct library *ret);
void library_close(struct library *library);
