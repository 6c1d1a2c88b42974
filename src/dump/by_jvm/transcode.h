// Copies a plain HPROF file to the output, checking that it is whole, and redacting it if asked.
#pragma once

#include "dump/task.h"

// Takes `file`.
MUST_CHECK struct error *transcode(struct task *task, int file);
