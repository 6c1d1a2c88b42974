// A JVM can copy pages only by running. So the child has a timer on the JVM's CPU clock, which
// kills it before the JVM can have used up what is spare. We keep putting that off; whatever
// becomes of us, the kernel needs no help to end the fork.
#pragma once

#include "hold/fork/calls.h"

// Times are on the JVM's CPU clock.
struct lease {
	struct calls *calls;
	clockid_t clock;
	int timer;	// in the child
	uint64_t end;	// as far as we know; 0 until the first renewal is done
	uint64_t asked; // by the renewal under way, or 0
};

// Creates the timer, which does not run yet.
MUST_CHECK struct error *lease_open(struct calls *calls, const struct process *jvm,
				    struct lease *ret);

// False once the JVM is gone.
bool lease_read_clock(const struct lease *lease, uint64_t *ret);

// These are for idle calls. The first begins a list that renews the lease; the second takes note
// of its result.
MUST_CHECK struct error *lease_renew(struct lease *lease, uint64_t end);
MUST_CHECK struct error *lease_confirm(struct lease *lease);
