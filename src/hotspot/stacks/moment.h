// The circumstances in which an image was taken.
#pragma once

#include "hotspot/arch/cpu.h"

struct moment {
	// Outside a safepoint, threads that were running have no oop map, only these registers.
	bool outside_safepoint;
	VECTOR(struct thread_registers) threads;
	uint64_t failed_stack_address; // in the thread that ran out of memory, or 0
};
