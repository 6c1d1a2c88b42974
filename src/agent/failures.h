// Hears of the JVM's first OutOfMemoryError through JVM TI, and tells `heapdump run`.
#pragma once

#include "agent/jvmti.h"

// `kinds` has a bit for each oom_kind. `on_start` is called just before the program runs.
void failures_listen(interface jvmti, unsigned kinds, const char *socket, void (*on_start)(void));
