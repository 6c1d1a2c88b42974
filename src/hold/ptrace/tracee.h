// One thread under ptrace. All calls come from the thread that seized it, after tracing_begin.
// Nothing here sets a breakpoint, a single step or PTRACE_O_EXITKILL, which would kill the JVM
// if we died.
#pragma once

#include <signal.h>

#include "base/cancel.h"
#include "hold/arch/inject.h"

enum stop_kind {
	STOP_NONE, // it runs
	STOP_SYSTEM_CALL,
	STOP_CLONE,
	STOP_INTERRUPT,
	STOP_JOB_CONTROL, // its process has been stopped
	STOP_SIGNAL,
	STOP_GONE,
};

struct tracee {
	pid_t thread;
	enum stop_kind stop;
	int signal;	     // to pass on
	bool overrides_stop; // tracee_run_to_call runs it although its process is stopped
};

// These set our signal mask. Pass what the first gives to the others.
void tracing_begin(sigset_t *ret);
void tracing_allow_stops(const sigset_t *before);
void tracing_end(const sigset_t *before);

// Seizes the thread with the threads that it starts, and waits until it stops. Ctrl-Z is put off
// until tracing_allow_stops. Call tracee_release even after a failure.
MUST_CHECK struct error *tracee_hold(const struct process *process, pid_t thread, uint64_t deadline,
				     const struct cancel *cancel, struct tracee *ret);

// Seizes the thread and asks it to stop. Returns 0 or an errno.
MUST_CHECK int tracee_seize(pid_t thread, bool follow_clones, struct tracee *ret);

// Waits until it stops, for at most `duration`. False if it still runs.
bool tracee_wait(struct tracee *tracee, uint64_t duration);

// Waits for the next stop; past `deadline` the error has the status EXIT_TIMEOUT.
MUST_CHECK struct error *tracee_await(struct tracee *tracee, uint64_t deadline,
				      const struct cancel *cancel);

// Lets it run to its next system call or event, passing on any signal.
void tracee_resume(struct tracee *tracee);

// Lets it run until it enters or leaves a system call. The threads that it starts go free.
MUST_CHECK struct error *tracee_run_to_call(const struct process *process, struct tracee *tracee,
					    uint64_t deadline, const struct cancel *cancel,
					    struct system_call *ret);

// Lets it run with no stops at system calls.
void tracee_continue(struct tracee *tracee);

// Asks it to stop, if it runs.
void tracee_interrupt(struct tracee *tracee);

// Of a thread in STOP_CLONE: the new thread, which is traced too and is about to stop.
struct tracee tracee_clone(const struct tracee *parent);

// Of one that we keep stopped. Its process cannot finish exiting until this has noticed.
bool tracee_has_died(struct tracee *tracee);

// Lets it go, wherever it is. The first gives false if it did not stop within `patience`.
bool tracee_try_release(struct tracee *tracee, uint64_t patience);
void tracee_release(struct tracee *tracee);
