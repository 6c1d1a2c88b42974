// The end of a process that is not our child.
#pragma once

#include "os/proc/status.h"

// A pidfd, which becomes readable at the end. -1 before Linux 5.3.
int exit_handle_open(const struct process *process);

// As from wait; -1 if its parent was quicker and the kernel is older than 6.15. `handle` may be -1.
int exit_wait_status(const struct process *process, int handle);
