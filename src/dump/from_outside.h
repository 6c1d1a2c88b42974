// The methods fork and freeze, and cores: we read the JVM's memory and encode the dump.
#pragma once

#include "dump/task.h"
#include "hotspot/stacks/moment.h"

// Follows the strategy in the task's summary, and updates it.
MUST_CHECK struct error *dump_from_outside(struct task *task, const struct vm *vm);

// For a VM whose memory is still already.
MUST_CHECK struct error *dump_from_image(struct task *task, const struct vm *vm,
					 struct moment *moment);
