// One consistent image of a JVM's memory. All calls come from one thread.
#pragma once

#include <signal.h>

#include "hotspot/vm.h"
#include "snapshot/freeze.h"

enum method_choice {
	METHOD_AUTO,
	METHOD_FORK,
	METHOD_FREEZE
};

struct snapshot_options {
	enum method_choice method;
	uint64_t own_memory; // what the caller will use while it holds the image
	uint64_t patience;   // for the JVM to come to a halt
};

struct snapshot {
	const struct vm *vm;
	enum method_choice method;
	char reason[256]; // why the method is not the first choice
	struct memory memory;
	struct tracee child;  // of `fork`
	tracee_vector frozen; // of `freeze`
	uint64_t paused_since;
	uint64_t pause; // known once the JVM runs again
	sigset_t signals_before;
};

// Call snapshot_close only after success.
MUST_CHECK struct error *snapshot_take(const struct vm *vm, const struct snapshot_options *options,
				       const struct watch *watch, struct snapshot *ret);

// Says that this range will not be read again.
void snapshot_give_back(struct snapshot *snapshot, uint64_t start, uint64_t end);

// Lets a frozen JVM run. What is read from then on is worthless.
void snapshot_thaw(struct snapshot *snapshot);

// Explains a failure to read the image, which may have died. Takes `error`.
MUST_CHECK struct error *snapshot_explain(struct snapshot *snapshot, struct error *error);
void snapshot_close(struct snapshot *snapshot);
