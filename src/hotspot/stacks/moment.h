// The circumstances in which an image was taken.
#pragma once

#include "base/vector.h"

#define MAX_THREAD_REGISTERS 32

struct thread_registers {
	uint64_t sp, fp, pc;
	uint64_t values[MAX_THREAD_REGISTERS]; // all that could hold a reference
};

struct moment {
	// Outside a safepoint, threads that were running have no oop map, only these registers.
	bool outside_safepoint;
	VECTOR(struct thread_registers) threads;
	uint64_t failed_stack_address; // in the thread that ran out of memory, or 0
};
