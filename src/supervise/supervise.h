// `heapdump run`: starts a command, and dumps each JVM under it that runs out of memory.
//
// The environment gives each JVM our agent and a hook. Both call our socket and wait until we
// close the connection. Each call is served by a process of its own, so dumps run side by side.
#pragma once

#include "supervise/run.h"

// The caller frees the lists in `ret`, even after a failure.
MUST_CHECK struct error *supervise(const struct run_options *options, struct run_result *ret);
