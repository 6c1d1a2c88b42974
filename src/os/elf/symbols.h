// The symbols and sections of an ELF file.
#pragma once

#include "os/elf/library.h"

// Sets addresses[i] for each data symbol names[i] that exists. NULL names are passed over.
void library_find_symbols(const struct library *library, const struct memory *memory,
			  const char *const *names, size_t count, uint64_t *addresses);

bool elf_file_has_section(int file, const char *name);
