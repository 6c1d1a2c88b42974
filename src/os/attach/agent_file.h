// Puts the agent that is built into this program on disk.
//
// A JVM does not start when its agent is missing, and build daemons pass our options on long after
// we have ended. So the file stays, under a name made from its content, in a directory that only
// its owner can write.
#pragma once

#include "os/proc/process.h"

#define AGENT_PATH_SIZE 88

struct agent_file {
	// Made of characters that need no quoting, in a shell or in JVM options.
	char directory[AGENT_PATH_SIZE], path[AGENT_PATH_SIZE + 32];
};

// Installs it in the file system that `process` sees.
MUST_CHECK struct error *agent_file_install(const struct process *process, struct agent_file *ret);
