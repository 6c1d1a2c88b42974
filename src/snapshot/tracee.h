// One thread under ptrace. All calls come from the thread that seized it, with SIGCHLD blocked.
// Nothing here sets a breakpoint, a single step or PTRACE_O_EXITKILL, which would kill the JVM
// if we died.
#pragma once

#include "base/watch.h"
#include "target/process.h"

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
	int signal; // to pass on
};

// Seizes the thread and asks it to stop. Returns 0 or an errno.
MUST_CHECK int tracee_seize(pid_t thread, bool follow_clones, struct tracee *ret);

// Waits until it stops, for at most `duration`. False if it still runs.
bool tracee_wait(struct tracee *tracee, uint64_t duration);

// Waits for the next stop; past `deadline` the error has the status EXIT_TIMEOUT.
MUST_CHECK struct error *tracee_await(struct tracee *tracee, uint64_t deadline,
				      const struct watch *watch);

// Lets it run to its next system call or event, passing on any signal.
void tracee_resume(struct tracee *tracee);

// Like tracee_resume, but a thread of a stopped process stays stopped until that goes on.
void tracee_resume_politely(struct tracee *tracee);

// Lets it run with no stops at system calls.
void tracee_continue(struct tracee *tracee);

// Asks it to stop, if it runs.
void tracee_interrupt(struct tracee *tracee);

// Of a thread in STOP_CLONE: the new thread, which is traced too and is about to stop.
struct tracee tracee_clone(const struct tracee *parent);

// Lets it go, wherever it is.
void tracee_release(struct tracee *tracee);
