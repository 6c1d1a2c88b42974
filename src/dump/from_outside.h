// We read the JVM's memory, and encode the dump ourselves.
#pragma once

#include "dump/task.h"
#include "hold/hold.h"

// Updates the condition in the task's summary. `*ret_method_failed` is as in struct hold.
MUST_CHECK struct error *dump_from_outside(struct task *task, const struct vm *vm,
					   const struct hold_method *method,
					   const struct hold_needs *needs, bool *ret_method_failed);
