// A dump from a core file.
#pragma once

#include "dump/task.h"

// Opens and commits the output too.
MUST_CHECK struct error *dump_from_core(struct task *task);
