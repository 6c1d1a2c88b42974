// Notes on what was decided and why, for a bug report. They go nowhere until a sink is set.
#pragma once

#include "base/attributes.h"

// Any thread may call the sink, also while a JVM is held, so it must not block. NULL turns it off.
void log_set_sink(void (*sink)(const char *note));
void log_note(const char *format, ...) PRINTF_LIKE(1, 2);
