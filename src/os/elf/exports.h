// Looks a name up in a loaded library's own hash table, as the dynamic loader does. So it works
// when the file is gone.
#pragma once

#include "os/elf/library.h"

// 0 when the library does not export it.
uint64_t exports_find(const struct library *library, const struct memory *memory, const char *name);
