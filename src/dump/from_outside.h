// The methods fork and freeze: we read the JVM's memory and encode the dump.
#pragma once

#include "dump/task.h"

// Follows the strategy in the task's summary, and updates it.
MUST_CHECK struct error *dump_from_outside(struct task *task, const struct vm *vm);
