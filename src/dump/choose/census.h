// Counts what is reachable in a JVM that runs on, untouched. Its collector moves objects meanwhile,
// so some may be missed: the figures serve to refuse early what cannot fit.
#pragma once

#include "dump/task.h"

// Fails if the JVM has too many objects for the analysis, or if its dump could not fit
// into an output in memory. It counts only when the used heap leaves that in doubt.
MUST_CHECK struct error *census_check(struct task *task, const struct vm *vm);
