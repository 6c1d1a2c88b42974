#include "hold/halt/catch.h"

#include <sys/syscall.h>

#include "base/clock.h"
#include "hotspot/vm/safepoint.h"
#include "os/attach/attach.h"

#define RESUMPTION_PATIENCE (2 * SECOND)
#define MANY_THREADS 100
#define LOADER_STATS_PATIENCE SECOND

static struct error *run_until(struct catch *catch, bool still_only, uint64_t deadline)
{
	struct tracee *vm_thread = catch->vm_thread;
	tracee_interrupt(vm_thread); // a call that it sleeps in starts again
	for (catch->paused_since = clock_now();;) {
		struct system_call call = { 0 };
		TRY(tracee_run_to_call(catch->vm->process, vm_thread, deadline, catch->cancel,
				       &call));
		TRY(phase_read(&catch->probe, call.number == SYS_futex, &catch->phase));
		if (catch->phase == PHASE_RUNNING || !still_only)
			catch->paused_since = clock_now();
		if (call.entering &&
		    (still_only ? catch->phase == PHASE_STILL : catch->phase != PHASE_UNSETTLED))
			return NULL;
	}
}

static struct error *ask_and_catch(struct catch *catch, const char *command, const char *argument,
				   uint64_t deadline)
{
	pid_t reader;
	struct error *error =
		attach_post(catch->vm->process, command,
			    (const char *const[ATTACH_ARGUMENTS]){ argument }, &reader);
	TRY(error_first(error, VECTOR_PUSH(catch->readers, reader)));
	return run_until(catch, true, deadline);
}

struct error *catch_safepoint(struct catch *catch, uint64_t deadline)
{
	// A thread dump goes on after the fork, for up to 45 ms with each thousand threads.
	const struct process *process = catch->vm->process;
	struct error *error = NULL;
	uint64_t threads;
	if (phase_shows_loader_stats(catch->vm) &&
	    process_status(process, "Threads:", &threads) == 0 && threads > MANY_THREADS) {
		uint64_t brief = min_u64(deadline, clock_now() + LOADER_STATS_PATIENCE);
		error = ask_and_catch(catch, "jcmd", "VM.classloader_stats", brief);
		if (!error || clock_now() <= brief)
			return error;
		error_discard(error);
	}
	error = ask_and_catch(catch, "threaddump", NULL, deadline);
	if (error && clock_now() > deadline)
		return error_first(
			error_create(EXIT_TIMEOUT, NULL, "it reached no safepoint in time"), error);
	return error;
}

struct error *catch_settled(struct catch *catch, uint64_t deadline)
{
	return run_until(catch, false, deadline);
}

void catch_await_resumption(struct phase_probe *probe)
{
	enum vm_phase phase = PHASE_STILL;
	for (uint64_t end = clock_now() + RESUMPTION_PATIENCE; clock_now() < end;
	     clock_sleep(100 * MICROSECOND)) {
		struct error *error = phase_read(probe, false, &phase);
		bool over = error || phase != PHASE_STILL;
		error_discard(error);
		if (over)
			return;
	}
}
