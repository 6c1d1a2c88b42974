// What is done for a fork while the application runs, before we hold the VM thread and afterwards.
#pragma once

#include "hold/fork/keeper.h"
#include "hold/fork/unsharing.h"
#include "hold/hold.h"

// The state of a hold by the method fork.
struct forking {
	// For a method that builds on this one. The second is called in the pause. Both may be
	// NULL.
	struct error *(*before_holding)(struct hold *hold), *(*before_forking)(struct hold *hold);

	struct stub stub;
	struct fork fork, twin;
	struct keeper keeper;
	struct unsharing unsharing;
	uint64_t split_size; // of the huge pages that we have split
	bool is_abandoned;
};

// Draws up the plan, and arms the fuses and splits the huge pages that it asks for. The error
// says why there can be no fork.
MUST_CHECK struct error *preparation_guard(struct hold *hold);

// Waits for a young collection, where that is a gain.
MUST_CHECK struct error *preparation_await_moment(struct hold *hold);

// Once the fork has ended well: gives the JVM back its huge pages, as far as that works.
void preparation_undo(struct hold *hold);
