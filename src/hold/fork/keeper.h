// Keeps a fork within the memory that is spare: it renews the child's lease, has copied pages moved
// to disk, and holds the JVM briefly when that does not keep up.
#pragma once

#include "hold/fork/gauge.h"
#include "hold/fork/lease.h"
#include "hold/fork/spill.h"
#include "hold/fork/terms.h"
#include "hold/halt/halt.h"

#define KEEPER_INTERVAL MILLISECOND

struct keeper {
	// The caller sets these, and zeroes the rest.
	struct halt *halt;
	struct terms terms;
	struct gauge gauge;

	struct lease lease;
	struct spill spill;
	uint64_t longest_lease;
	uint64_t next_look;
	bool jvm_is_gone;
	tracee_vector held;  // for a while after a hold too, those that were slow to stop
	uint64_t held_since; // or 0
	uint64_t resumed_at;
};

// While the JVM still stands at its fork.
MUST_CHECK struct error *keeper_begin(struct keeper *keeper, struct calls *calls);

// Whether its lease is so short that a wait for a CPU could use it up.
bool keeper_is_pressed(const struct keeper *keeper);

// Call it each KEEPER_INTERVAL. It fails when the budget cannot be kept, and with the status
// EXIT_NO_JVM when the child has died.
MUST_CHECK struct error *keeper_poll(struct keeper *keeper);

// Once the child is dead.
void keeper_release(struct keeper *keeper);
