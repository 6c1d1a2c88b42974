// HotSpot's attach mechanism: a Unix socket in the JVM's /tmp, opened on request.
#pragma once

#include "base/cancel.h"
#include "os/proc/process.h"

bool attach_is_listening(const struct process *process);

// Whether its listener has a socket, even one whose file is gone. True if that cannot be read.
bool attach_may_have_started(const struct process *process);

// Whether nothing has the name that its socket would have.
bool attach_path_is_free(const struct process *process);

MUST_CHECK NEVER_NULL struct error *attach_lacks_helper(void);

#define ATTACH_ARGUMENTS 3

// Sends a command, whose NULL arguments are empty. A helper process discards the reply; pass `*ret`
// to attach_reap later, even after a failure.
MUST_CHECK struct error *attach_post(const struct process *process, const char *command,
				     const char *const arguments[ATTACH_ARGUMENTS], pid_t *ret);

// Waits briefly for that helper. As an orphan it would fall to a JVM that is pid 1.
void attach_reap(pid_t reader);

// Sends a command and waits for the text of its reply.
MUST_CHECK struct error *attach_call(const struct process *process, const char *command,
				     const char *const arguments[ATTACH_ARGUMENTS],
				     uint64_t deadline, const struct cancel *cancel,
				     struct buffer *reply);
