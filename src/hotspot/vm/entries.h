// The VM's answers to entries.def, from its exported tables (gHotSpotVMStructs and the like),
// its flags and its symbols.
#pragma once

#include "hotspot/arch/cpu.h"
#include "hotspot/vm/layout.h"
#include "os/elf/library.h"

enum vm_entry {
#define ENTRY(name, ...) VM_##name,
#include "hotspot/vm/entries.def"
#undef ENTRY
	VM_ENTRY_COUNT
};

struct vm_answer {
	uint64_t value;
	uint8_t width; // of a field, as its declared type says; at most 8
	bool present;
	bool is_static; // so `value` is an address
	bool is_handle; // the field points to a slot that has the object
};

struct vm_entries {
	unsigned version; // 17 for JDK 17
	bool foreign;	  // the library is not HotSpot's
	const struct cpu *cpu;
	struct vm_layout layout;
	struct vm_answer of[VM_ENTRY_COUNT];
};
