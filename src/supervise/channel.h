// The socket that agents and hooks call.
#pragma once

#include <sys/un.h>

#include "agent/protocol.h"
#include "os/proc/process.h"

struct channel {
	int listener;
	struct sockaddr_un address;
};

struct call {
	int connection;
	pid_t jvm;
	struct agent_message message;
};

MUST_CHECK struct error *channel_open(const char *directory, struct channel *ret);
void channel_close(struct channel *channel);

// False when no call waits. Calls from strangers are dropped.
bool channel_accept(const struct channel *channel, struct call *ret);
