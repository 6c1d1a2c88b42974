#include "snapshot/tracee.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/numbers.h"

#define SYSTEM_CALL_SIGNAL (SIGTRAP | 0x80)
#define WAIT_STEP (20 * MILLISECOND)
#define RELEASE_PATIENCE (2 * SECOND)

static long request(int operation, pid_t thread, unsigned long data)
{
	return ptrace(operation, thread, NULL, data);
}

int tracee_seize(pid_t thread, bool follow_clones, struct tracee *ret)
{
	*ret = (struct tracee){ thread, STOP_GONE };
	unsigned long options = PTRACE_O_TRACESYSGOOD | (follow_clones ? PTRACE_O_TRACECLONE : 0);
	if (request(PTRACE_SEIZE, thread, options) != 0)
		return errno;
	ret->stop = STOP_NONE;
	tracee_interrupt(ret);
	return 0;
}

static enum stop_kind classify(int status)
{
	if (!WIFSTOPPED(status))
		return STOP_GONE;
	if (status >> 16 == PTRACE_EVENT_CLONE)
		return STOP_CLONE;
	if (status >> 16 == PTRACE_EVENT_STOP)
		return WSTOPSIG(status) == SIGTRAP ? STOP_INTERRUPT : STOP_JOB_CONTROL;
	return WSTOPSIG(status) == SYSTEM_CALL_SIGNAL ? STOP_SYSTEM_CALL : STOP_SIGNAL;
}

bool tracee_wait(struct tracee *tracee, uint64_t duration)
{
	sigset_t child;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	for (uint64_t end = clock_now() + duration; tracee->stop == STOP_NONE;) {
		int status = 0;
		if (waitpid(tracee->thread, &status, __WALL | WNOHANG) != 0) {
			tracee->stop = classify(status);
			tracee->signal = tracee->stop == STOP_SIGNAL ? WSTOPSIG(status) : 0;
			break;
		}
		uint64_t left = subtract_or_zero(end, clock_now());
		if (!left)
			return false;
		struct timespec limit = clock_timespec(min_u64(left, WAIT_STEP));
		sigtimedwait(&child, NULL, &limit);
	}
	return true;
}

struct error *tracee_await(struct tracee *tracee, uint64_t deadline, const struct watch *watch)
{
	do {
		TRY(watch_poll(watch));
		if (clock_now() > deadline)
			return error_create(EXIT_TIMEOUT, "try again when it responds",
					    "the JVM did not come to a halt in time");
	} while (!tracee_wait(tracee, WAIT_STEP));
	return NULL;
}

// A request fails only when the thread is being killed, and then the next wait tells.
static void restart(struct tracee *tracee, int operation)
{
	if (tracee->stop == STOP_NONE || tracee->stop == STOP_GONE)
		return;
	request(operation, tracee->thread, (unsigned long)tracee->signal);
	*tracee = (struct tracee){ tracee->thread, STOP_NONE };
}

void tracee_resume(struct tracee *tracee)
{
	restart(tracee, PTRACE_SYSCALL);
}

void tracee_resume_politely(struct tracee *tracee)
{
	restart(tracee, tracee->stop == STOP_JOB_CONTROL ? PTRACE_LISTEN : PTRACE_SYSCALL);
}

void tracee_continue(struct tracee *tracee)
{
	restart(tracee, PTRACE_CONT);
}

void tracee_interrupt(struct tracee *tracee)
{
	// Asked while it is stopped already, it would stop again as soon as it is resumed.
	if (!tracee_wait(tracee, 0))
		request(PTRACE_INTERRUPT, tracee->thread, 0);
}

struct tracee tracee_clone(const struct tracee *parent)
{
	unsigned long thread = 0;
	ptrace(PTRACE_GETEVENTMSG, parent->thread, NULL, &thread);
	return (struct tracee){ (pid_t)thread, thread ? STOP_NONE : STOP_GONE };
}

void tracee_release(struct tracee *tracee)
{
	if (!tracee->thread || tracee->stop == STOP_GONE)
		return;
	tracee_interrupt(tracee);
	tracee_wait(tracee, RELEASE_PATIENCE);
	// A thread that would not stop is let go by the kernel when we exit.
	if (request(PTRACE_DETACH, tracee->thread, (unsigned long)tracee->signal) != 0)
		waitpid(tracee->thread, NULL, __WALL | WNOHANG);
	tracee->stop = STOP_GONE;
}
