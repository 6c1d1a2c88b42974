// Starts the command.
#pragma once

#include <signal.h>

#include "base/error.h"

// `mask` is the signal mask that the command is to have. Returns 0 or an errno.
MUST_CHECK int launch_command(char **command, const sigset_t *mask, pid_t *ret);
