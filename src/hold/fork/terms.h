// How fast a JVM could use up memory, and so for how long it may run with what is spare.
// docs/budget.md has the reasons for each figure.
#pragma once

#include "hotspot/vm/vm.h"

// Times are CPU time, of all the JVM's threads together.
struct terms {
	uint64_t cpus;	      // that it may use at once
	uint64_t rate;	      // in bytes for a millisecond, page by page
	uint64_t huge_growth; // bytes of its heap that could yet come faster, as huge pages
	uint64_t reserve;     // bytes that it may take while the child ends
	uint64_t overrun;     // past the end of a lease, until the kernel has acted
	uint64_t warning;     // with less of a lease left, the JVM must be held
	uint64_t relief;      // and with this much, it may run again
};

// `spare` only bounds the search for what could come as huge pages.
struct terms terms_draw_up(const struct vm *vm, uint64_t resident, uint64_t spare);

// For how long the JVM may run; 0 if not at all.
uint64_t terms_lease(const struct terms *terms, uint64_t spare);

// The least memory that must be spare.
uint64_t terms_least_spare(const struct terms *terms);
