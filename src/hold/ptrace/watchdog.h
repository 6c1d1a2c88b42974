// While we hold a thread of the JVM's, a timer stands ready to kill us. If we are stopped or
// starved, it runs out, and the kernel lets go of all that we traced. Only the tracing thread calls
// these.
#pragma once

#include "base/error.h"

// Unless it runs already.
MUST_CHECK struct error *watchdog_start(void);

// Puts our death off for 1.75 s. It does nothing unless the timer runs.
void watchdog_feed(void);
void watchdog_stop(void);
