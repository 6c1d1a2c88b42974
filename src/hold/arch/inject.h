// The CPU's part of making another process fork.
//
// The stub needs no tracer to finish, so the JVM runs on whenever we die:
//   the hijacked thread blocks signals, starts a helper thread, restores itself, and goes on
//     with what it was about to do;
//   the helper, which has no stack, forks, reaps the child and ends;
//   the child drops the JVM's files and exits, unless a tracer holds it at that call. That tracer
//     may then have it make lists of other calls.
#pragma once

#include <linux/seccomp.h>
#include <sys/user.h>

#include "hotspot/stacks/moment.h"
#include "os/memory/memory.h"

extern const uint8_t fork_stub[], fork_stub_return[], fork_stub_calls[], fork_stub_end[];

enum stub_use {
	STUB_TO_FORK,
	STUB_TO_BUDGET, // a fork whose child also sets a timer and drops pages
	STUB_TO_ASK	// for a signal's handler
};

struct system_call {
	long number;
	uint64_t arguments[6];
	int64_t result;
	bool entering;
};

// One of a list, which ends with the number 0.
struct listed_call {
	uint64_t arguments[4];
	int64_t number; // the result takes its place
};

// Of a stopped thread. The number is negative if it is in no call.
MUST_CHECK struct error *inject_read_call(pid_t thread, struct system_call *ret);
MUST_CHECK struct error *inject_replace_call(pid_t thread, long number, uint64_t first,
					     uint64_t second);

// Of any stopped thread.
bool inject_read_registers(pid_t thread, struct thread_registers *ret);

// The address below which a stopped thread's stack is unused.
MUST_CHECK struct error *inject_find_free_stack(pid_t thread, uint64_t *ret);

// Sends the stopped child through the list at this address. At its end the child raises SIGTRAP, so
// it must not outlive its tracer.
MUST_CHECK struct error *inject_call_list(pid_t child, uint64_t stub, uint64_t list);

// These two take a thread that is entering a system call. It makes a call of ours first, whose
// result its next stop shows, and then goes on as if nothing had happened.
//
// Here our call is a close_range that closes nothing, or a close that fails, and then the thread
// runs the stub. This also takes a thread that is in no call, and whose next stop is at the entry
// of ours.
MUST_CHECK struct error *inject_fork(pid_t thread, const struct memory *memory, uint64_t stub,
				     bool tries_close_range);

// Here it asks for the signal's handler, whose address it stores at `*ret`.
MUST_CHECK struct error *inject_ask_handler(pid_t thread, const struct memory *memory,
					    uint64_t stub, int signal, uint64_t *ret);

// Runs the stub in this thread.
void inject_rehearse(void);

// All calls that we may have the JVM or its child make, as a seccomp filter sees them.
size_t inject_list_calls(enum stub_use use, const struct seccomp_data **ret);
