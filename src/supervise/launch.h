// Starts the command, with the options that make its JVMs report to us.
#pragma once

#include <signal.h>

#include "target/agent_file.h"

// Ours go before the user's own: so theirs win, and our hook runs before one that kills the JVM.
MUST_CHECK struct error *launch_set_options(const struct agent_file *agent, const char *socket,
					    unsigned kinds);

// `mask` is the signal mask that the command is to have. Returns 0 or an errno.
MUST_CHECK int launch_command(char **command, const sigset_t *mask, pid_t *ret);
