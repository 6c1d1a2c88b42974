// Small chores around fork.
#pragma once

#include <stddef.h>
#include <sys/types.h>

// Gives the wait status, or -1.
int child_wait(pid_t child);

// For a child that may outlive us: leaves our session, and closes all files but these, so that
// nobody waits on a pipe that it inherited.
void child_detach(const int *kept, size_t count);
