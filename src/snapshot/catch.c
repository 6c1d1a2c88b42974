#include "snapshot/catch.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "hotspot/safepoint.h"
#include "snapshot/arch/inject.h"
#include "target/access.h"
#include "target/attach.h"

#define RESUMPTION_PATIENCE (2 * SECOND)
#define MANY_THREADS 100
#define LOADER_STATS_PATIENCE SECOND

static struct error *run_until(struct catch *catch, bool still_only, uint64_t deadline)
{
	struct tracee *vm_thread = catch->vm_thread;
	tracee_interrupt(vm_thread); // a call that it sleeps in starts again
	for (catch->paused_since = clock_now();;) {
		if (catch->overrides_stop)
			tracee_resume(vm_thread);
		else
			tracee_resume_politely(vm_thread);
		TRY(tracee_await(vm_thread, deadline, catch->watch));
		if (vm_thread->stop == STOP_GONE)
			return access_exited(catch->vm->process->pid);
		if (vm_thread->stop == STOP_CLONE) { // a collector adding a worker
			struct tracee worker = tracee_clone(vm_thread);
			tracee_release(&worker);
		}
		if (vm_thread->stop != STOP_SYSTEM_CALL)
			continue;
		struct system_call call = { 0 };
		TRY(inject_read_call(vm_thread->thread, &call));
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
	int connection;
	TRY(attach_send(catch->vm->process, command,
			(const char *const[ATTACH_ARGUMENTS]){ argument }, &connection));
	// Some VMs write the reply during the safepoint, and would wait for us to read it.
	close(connection);
	return run_until(catch, true, deadline);
}

struct error *catch_safepoint(struct catch *catch, uint64_t deadline)
{
	// A thread dump goes on after the fork, for up to 45 ms with each thousand threads.
	const struct process *process = catch->vm->process;
	struct error *error = NULL;
	if (phase_shows_loader_stats(catch->vm) &&
	    process_thread_status(process, process->pid, "Threads:") > MANY_THREADS) {
		uint64_t brief = min_u64(deadline, clock_now() + LOADER_STATS_PATIENCE);
		error = ask_and_catch(catch, "jcmd", "VM.classloader_stats", brief);
		if (!error || clock_now() <= brief)
			return error;
		error_free(error);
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
		error_free(error);
		if (over)
			return;
	}
}
