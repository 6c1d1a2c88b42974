// Has a JVM start its attach listener, as jcmd does: with a file in its /tmp, and SIGQUIT.
#pragma once

#include "base/cancel.h"
#include "os/proc/process.h"

// Waits for the socket until `deadline`. The caller has made sure that the signal is harmless; it
// goes to `thread` unless that is 0. The causes here call the JVM "it".
MUST_CHECK struct error *trigger_listener(const struct process *process, pid_t thread,
					  uint64_t deadline, const struct cancel *cancel);
