#include "hold/halt/catch.h"

#include <sys/syscall.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/log.h"
#include "hotspot/vm/safepoint.h"
#include "os/attach/attach.h"

#define RESUMPTION_PATIENCE (2 * SECOND)
#define MANY_THREADS 100
#define LOADER_STATS_PATIENCE SECOND
#define POUNCES 4
#define STOP_PATIENCE (20 * MILLISECOND)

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

static struct error *ask(struct catch *catch, const char *command, const char *argument)
{
	pid_t reader;
	struct error *error =
		attach_post(catch->vm->process, command,
			    (const char *const[ATTACH_ARGUMENTS]){ argument }, &reader);
	return error_first(error, VECTOR_PUSH(catch->readers, reader));
}

static bool is_at_call_or_interrupt(const struct tracee *vm_thread)
{
	return vm_thread->stop == STOP_SYSTEM_CALL || vm_thread->stop == STOP_INTERRUPT;
}

// For a safepoint in which the VM thread may make no system call: spins until it has begun, and
// interrupts the thread. That misses if we have no CPU of our own just then.
static struct error *pounce(struct catch *catch, uint64_t deadline, bool *ret_caught)
{
	struct tracee *vm_thread = catch->vm_thread;
	pid_t reader = catch->readers->items[catch->readers->count - 1];
	for (uint64_t now; (now = clock_now()) < deadline && !child_has_ended(reader);) {
		bool stands = tracee_wait(vm_thread, 0);
		struct system_call call = { 0 };
		if (vm_thread->stop == STOP_GONE || vm_thread->stop == STOP_JOB_CONTROL)
			return NULL;
		if (is_at_call_or_interrupt(vm_thread))
			TRY(inject_read_call(vm_thread->thread, &call));
		TRY(phase_read(&catch->probe, false, &catch->phase));
		if (catch->phase == PHASE_RUNNING || catch->phase == PHASE_UNSETTLED)
			catch->paused_since = now;
		*ret_caught = catch->phase == PHASE_STILL &&
			      (vm_thread->stop == STOP_INTERRUPT ? call.number < 0 : call.entering);
		if (*ret_caught)
			return NULL;
		if (stands) {
			tracee_pass_on(vm_thread);
		} else if (catch->phase == PHASE_STILL) {
			tracee_interrupt(vm_thread);
			tracee_wait(vm_thread, STOP_PATIENCE);
		} else if (catch->phase == PHASE_UNSETTLED) {
			tracee_wait(vm_thread, 100 * MICROSECOND); // a collection wants our CPU
		}
	}
	return NULL;
}

static struct error *catch_loader_stats(struct catch *catch, uint64_t deadline, bool *ret_caught)
{
	static const char COMMAND[] = "VM.classloader_stats";
	catch->paused_since = clock_now();
	if (!catch->vm->entries.layout.loader_stats_make_call) {
		for (int i = 0; i < POUNCES && !*ret_caught && clock_now() < deadline; i++) {
			TRY(cancel_poll(catch->cancel));
			TRY(ask(catch, "jcmd", COMMAND));
			TRY(pounce(catch, deadline, ret_caught));
		}
		return NULL;
	}
	TRY(ask(catch, "jcmd", COMMAND));
	struct error *error = run_until(catch, true, deadline);
	*ret_caught = !error;
	if (clock_now() <= deadline)
		return error;
	error_discard(error);
	return NULL;
}

struct error *catch_safepoint(struct catch *catch, uint64_t deadline)
{
	// A thread dump goes on after the fork, for up to 45 ms with each thousand threads.
	uint64_t threads;
	if (phase_shows_loader_stats(catch->vm) &&
	    (catch->vm->entries.layout.loader_stats_make_call || inject_takes_running_thread()) &&
	    process_status(catch->vm->process, "Threads:", &threads) == 0 &&
	    threads > MANY_THREADS) {
		bool caught = false;
		TRY(catch_loader_stats(
			catch, min_u64(deadline, clock_now() + LOADER_STATS_PATIENCE), &caught));
		if (caught)
			return NULL;
		log_note("missed the safepoint of the class loaders' statistics");
	}
	struct error *error = ask(catch, "threaddump", NULL);
	if (!error)
		error = run_until(catch, true, deadline);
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
	uint64_t deadline = clock_now() + RESUMPTION_PATIENCE;
	while (!phase_has_ended(probe) && clock_now() < deadline)
		clock_sleep(100 * MICROSECOND);
}
