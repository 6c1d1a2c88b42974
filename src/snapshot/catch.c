#include "snapshot/catch.h"

#include <unistd.h>

#include "base/clock.h"
#include "hotspot/safepoint.h"
#include "snapshot/arch/inject.h"
#include "target/access.h"
#include "target/attach.h"

#define RESUMPTION_PATIENCE (2 * SECOND)

static struct error *request_safepoint(const struct vm *vm)
{
	int connection;
	TRY(attach_send(vm->process, "threaddump", NULL, &connection));
	// Some VMs write the reply during the safepoint, and would wait for us to read it.
	close(connection);
	return NULL;
}

struct error *catch_safepoint(const struct vm *vm, struct tracee *vm_thread, uint64_t deadline,
			      const struct watch *watch, uint64_t *paused_since)
{
	TRY(request_safepoint(vm));
	for (*paused_since = clock_now();;) {
		tracee_resume_politely(vm_thread);
		TRY(tracee_await(vm_thread, deadline, watch));
		if (vm_thread->stop == STOP_GONE)
			return access_exited(vm->process->pid);
		if (vm_thread->stop == STOP_CLONE) { // a collector adding a worker
			struct tracee worker = tracee_clone(vm_thread);
			tracee_release(&worker);
		}
		if (vm_thread->stop != STOP_SYSTEM_CALL)
			continue;
		enum vm_phase phase;
		struct system_call call;
		TRY(vm_read_phase(vm, &phase));
		TRY(inject_read_call(vm_thread->thread, &call));
		if (phase == PHASE_RUNNING)
			*paused_since = clock_now();
		if (phase == PHASE_STILL && call.entering)
			return NULL;
	}
}

void catch_await_resumption(const struct vm *vm)
{
	enum vm_phase phase = PHASE_STILL;
	for (uint64_t end = clock_now() + RESUMPTION_PATIENCE; clock_now() < end;
	     clock_sleep(100 * MICROSECOND)) {
		struct error *error = vm_read_phase(vm, &phase);
		bool over = error || phase != PHASE_STILL;
		error_free(error);
		if (over)
			return;
	}
}
