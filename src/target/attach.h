// HotSpot's attach mechanism: a Unix socket in the JVM's /tmp, opened on request.
#pragma once

#include "base/watch.h"
#include "target/process.h"

bool attach_is_listening(const struct process *process);

// Fails if asking for the listener would harm the process. The causes here call the JVM "it".
MUST_CHECK struct error *attach_check_startable(const struct process *process);

// Asks the JVM to open its socket, and waits until `deadline`. The request is a SIGQUIT, so the
// process must be known as a started JVM that has attach enabled.
MUST_CHECK struct error *attach_start_listener(const struct process *process, uint64_t deadline,
					       const struct watch *watch);

#define ATTACH_ARGUMENTS 3

// Sends a command; NULL arguments are empty. The caller reads the reply from `*ret`, or closes it.
MUST_CHECK struct error *attach_send(const struct process *process, const char *command,
				     const char *const arguments[ATTACH_ARGUMENTS], int *ret);

// Sends a command and waits for the text of its reply.
MUST_CHECK struct error *attach_call(const struct process *process, const char *command,
				     const char *const arguments[ATTACH_ARGUMENTS],
				     uint64_t deadline, const struct watch *watch,
				     struct buffer *reply);
