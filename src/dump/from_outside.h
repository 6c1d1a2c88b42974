// We read the JVM's memory, and encode the dump ourselves.
#pragma once

#include "dump/task.h"
#include "hold/hold.h"

// After a failure.
enum outlook {
	NOTHING_HELPS,
	ANOTHER_METHOD_MAY_HELP,
	ANOTHER_TRY_MAY_HELP
};

// Updates the condition in the task's summary.
MUST_CHECK struct error *dump_from_outside(struct task *task, const struct vm *vm,
					   const struct hold_method *method,
					   const struct hold_needs *needs, enum outlook *ret);
