// Fits a dump into the memory that is spare, which the JVM may share. Were the kernel to kill us
// for memory, it could take the JVM along.
#pragma once

#include "hotspot/vm/extent.h"

struct footprint {
	uint64_t spare;		 // at the start
	uint64_t needed;	 // our bound on ourselves
	struct vm_extent extent; // zero if we do not read the heap
	bool is_tight;		 // we had to economise, or another heapdump would have to
	unsigned workers;
	size_t marking_cache; // for all workers together
	size_t reading_cache; // for the VM's own structures
	uint64_t for_owners;  // of malloc's blocks; taken only as needed, from what the rest leaves
	uint64_t for_forwardings; // of ZGC; the same
};

// Fails if there is too little even to look at a JVM.
MUST_CHECK struct error *footprint_check_least(void);

// With at most `workers`. `vm` is NULL if we will only compress the JVM's own dump.
MUST_CHECK struct error *footprint_fit(const struct vm *vm, unsigned workers,
				       struct footprint *ret);

// What is left for an output that is in memory.
uint64_t footprint_leaves(const struct footprint *footprint);

// The estimate may be wrong, and the JVM may grow. Fails just before nothing is spare.
MUST_CHECK struct error *footprint_check_reserve(void);
