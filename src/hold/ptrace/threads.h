// Holds every thread of a process, since a collector's threads run through safepoints.
#pragma once

#include "hold/ptrace/tracee.h"

typedef VECTOR(struct tracee) tracee_vector;

// Adds the threads that are not yet in `threads`, but for `held`, and waits until all have stopped.
// It gives up after 1.5 s. Call threads_release even after a failure.
MUST_CHECK struct error *threads_freeze(const struct process *process, pid_t held,
					tracee_vector *threads, const struct cancel *cancel);

// The same without waiting: those that it has found run no more of the program.
MUST_CHECK struct error *threads_interrupt(const struct process *process, pid_t held,
					   tracee_vector *threads);

// Lets go of those that have stopped, and keeps the others. True when none is left.
bool threads_try_release(tracee_vector *threads);

// Lets `held` go too.
void threads_release(tracee_vector *threads, struct tracee *held);
