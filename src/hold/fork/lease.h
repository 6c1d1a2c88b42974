// The child has a timer that kills it, which we keep putting off. Whatever becomes of us, the
// kernel needs no help to end the fork. The timer is on the wall clock, since one on a CPU clock
// does not fire while all threads wait for memory.
#pragma once

#include <stdatomic.h>

#include "hold/fork/calls.h"

struct lease_state {
	_Atomic uint64_t end;
	_Atomic pid_t child;	 // 0 until the lease begins
	atomic_bool has_run_out; // for good, so that no read succeeds after one has failed
	atomic_uint readers;	 // that are reading the child just now
};

struct lease {
	struct calls *calls;
	uint64_t length;
	struct lease_state *state, own_state;
	int timer;	  // in the child
	bool is_renewing; // in the list under way
	ssize_t (*plain_read)(const struct memory *memory, uint64_t address, void *to, size_t size);
};

// Of idle calls: starts the timer. `state` may be NULL, unless another process wants to see it.
MUST_CHECK struct error *lease_begin(struct calls *calls, uint64_t length,
				     struct lease_state *state, struct lease *ret);

// From now on, `*image`, which is the child's memory or its pagemap, reads as dead once the lease
// has run out. A read keeps the child's memory in use, so readers that overlap would keep it for
// ever.
void lease_guard_reads(struct lease *lease, struct memory *image);

bool lease_has_run_out(const struct lease *lease);
bool lease_is_due(const struct lease *lease);

// These are for idle calls. The first begins a list that renews the lease; the second takes note
// of its result.
MUST_CHECK struct error *lease_renew(struct lease *lease);
MUST_CHECK struct error *lease_confirm(struct lease *lease);
