// Lets several heapdumps take turns at one process. A turn is a lock on one of its directories in
// /proc: only its own user can open those, it notices nothing, and our death ends the turn.
#pragma once

#include "os/proc/process.h"

enum turn_kind {
	TURN_TO_HOLD,	       // to trace it, or have it dump itself
	TURN_TO_START_LISTENER // to send it SIGQUIT
};

// Gives a descriptor for turn_try, or -1 if we may not touch the process anyway.
int turn_open(const struct process *process, enum turn_kind kind);

// False while it is another's turn.
bool turn_try(int turn);
void turn_end(int *turn);
