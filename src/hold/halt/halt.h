// One consistent image of a JVM's memory. All calls come from one thread.
#pragma once

#include "hold/fork/child.h"
#include "hold/halt/condition.h"
#include "hold/ptrace/threads.h"
#include "hotspot/stacks/moment.h"
#include "hotspot/vm/safepoint.h"

struct snapshot_options {
	enum method_choice asked;
	uint64_t answer_patience; // for the JVM to come to a safepoint, before we halt it outside
				  // one
	uint64_t halt_patience;	  // for a collection to end
};

struct snapshot {
	const struct vm *vm;
	struct strategy strategy; // as it turned out
	struct memory memory;
	struct moment moment;
	struct tracee vm_thread;
	struct fork fork;
	pid_vector readers;   // of the replies to our requests
	tracee_vector frozen; // the other threads
	struct phase_probe probe;
	bool lost_fork; // snapshot_explain has found it dead, and the JVM alive
	bool paused;
	uint64_t paused_since;
	uint64_t pause; // known once the JVM runs again
	sigset_t signals_before;
};

// Call snapshot_close only after success.
MUST_CHECK struct error *snapshot_take(const struct vm *vm, const struct strategy *strategy,
				       const struct snapshot_options *options,
				       const struct watch *watch, struct snapshot *ret);

// Says that this range will not be read again.
void snapshot_give_back(struct snapshot *snapshot, uint64_t start, uint64_t end);

// Lets a frozen JVM run. What is read from it from then on is worthless.
void snapshot_thaw(struct snapshot *snapshot);

// Call it often, since what dies under our trace cannot finish exiting until we notice. Fails if a
// frozen JVM was killed.
MUST_CHECK struct error *snapshot_poll(struct snapshot *snapshot);

// Explains a failure to read the image, which may have died. Takes `error`.
MUST_CHECK struct error *snapshot_explain(struct snapshot *snapshot, struct error *error);
void snapshot_close(struct snapshot *snapshot);
