// What the agent tells `heapdump run`, over a SOCK_SEQPACKET socket. There are no replies: the
// agent goes on when the other side closes.
//
// The agent's options are "KINDS:SOCKET" at start-up, where KINDS is a bit for each oom_kind, as
// one letter counted from 'a'. With none, it only lets the JVM's descendants trace it. By attach
// they are a pid to let in, or 0 to go back to how it was; or as sampling.h says. As a program, its
// arguments are SOCKET and the JVM's pid.
#pragma once

#include <stdint.h>

#include "model/oom.h"

#define AGENT_TEXT_SIZE 256

enum message_type {
	MESSAGE_HELLO,	 // a JVM is starting
	MESSAGE_STARTED, // on the same connection: it can take attach requests, and waits for us
	MESSAGE_FAILURE,
	MESSAGE_HOOK,
};

struct agent_message {
	uint32_t type, kind;
	int32_t pid;		    // in a hook: the JVM's, in its own namespace
	uint64_t stack_address;	    // in the thread that failed
	char text[AGENT_TEXT_SIZE]; // the main class, or the error
	char release[64];
};
