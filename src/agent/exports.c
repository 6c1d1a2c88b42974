#include "agent/exports.h"

#include <elf.h>

#define HIDDEN __attribute__((visibility("hidden")))

// The linker defines these: the first by itself, the others in exports.ld.
extern HIDDEN const char __ehdr_start[];
extern HIDDEN Elf64_Sym exports_start[], exports_end[];

// Both glibc and musl pass over a symbol without a value. An indirect function would be neater, but
// musl has none.
void exports_withdraw(uintptr_t function)
{
	for (Elf64_Sym *symbol = exports_start; (uintptr_t)symbol < (uintptr_t)exports_end;
	     symbol++)
		if ((uintptr_t)__ehdr_start + symbol->st_value == function)
			symbol->st_value = 0;
}
