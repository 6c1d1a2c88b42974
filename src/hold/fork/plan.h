// Whether the JVM's memory allows a fork, and with which guards. docs/budget.md has the reasons for
// each figure.
#pragma once

#include "hold/needs.h"
#include "hotspot/vm/vm.h"

// Spare memory, in bytes.
#define GIVING_UP_SPARE (4 * MIB)
#define HOLDING_SPARE (16 * MIB)
#define LEAST_SPARE (32 * MIB) // to begin with

struct fork_plan {
	bool is_budgeted; // there may be no room for a whole copy
	bool needs_fuses; // or none for that and the rest of the heap, or others may take it
	bool splits_huge_pages;
	uint64_t fuse_size;	// 0 if none are to be armed
	uint64_t unfused_lease; // its length
	uint64_t leaves;	// of the spare memory, for certain and at worst
};

// It only reads. The error says why there can be no fork. A user who has named the method vouches
// for limits out of our sight.
MUST_CHECK struct error *plan_draw_up(const struct vm *vm, const struct hold_needs *needs,
				      struct fork_plan *ret);
