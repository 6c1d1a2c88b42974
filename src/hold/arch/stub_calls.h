// The system calls that we may have the JVM or its child make.
#pragma once

#include <linux/seccomp.h>
#include <stddef.h>

#define MAX_STUB_CALLS 16

enum stub_use {
	STUB_TO_FORK,
	STUB_TO_BUDGET, // a fork whose child also sets a timer and drops pages
	STUB_TO_ASK	// for a signal's handler
};

// As a seccomp filter sees them. Gives their number.
size_t stub_calls_list(enum stub_use use, struct seccomp_data ret[static MAX_STUB_CALLS]);
