// Turns Ctrl-C and its like into an error, so that we can let go of the JVM and clean up first.
#pragma once

#include "base/error.h"

void signals_install(void);

// Fails once such a signal has come. `what` is the work that is lost.
MUST_CHECK struct error *signals_check(const char *what);

bool signals_came(void);

// The same, but Ctrl-C is then forgotten, so that the work can go on.
bool signals_take_interrupt(void);

// Dies of that signal, if there was one, so that a calling shell stops its loop.
void signals_deliver(void);
void signals_die_of(int number);
