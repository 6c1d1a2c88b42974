// A shared library that a process has loaded: where its segments and symbols are.
#pragma once

#include "target/maps.h"
#include "target/memory.h"

struct library {
	uint64_t bias; // what the loader added to the file's addresses
	uint64_t text_end;
	uint64_t data_start, data_end;
	int file;
};

// `mapping` is the library's first. Fails unless the file is the one that was loaded.
MUST_CHECK struct error *library_open(const struct process *process, const struct memory *memory,
				      const struct mapping *mapping, struct library *ret);
void library_close(struct library *library);

// Sets addresses[i] for each data symbol names[i] that exists. NULL names are passed over.
MUST_CHECK struct error *library_find_symbols(const struct library *library,
					      const char *const *names, size_t count,
					      uint64_t *addresses);
