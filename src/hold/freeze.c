// The method freeze: every thread stands still while we read the JVM itself.
#include "base/clock.h"
#include "hold/hold.h"
#include "os/proc/access.h"

#define STALL_LIMIT (10 * SECOND)

static struct error *prepare(struct hold *hold)
{
	return halt_prepare(&hold->halt);
}

static struct error *capture(struct hold *hold)
{
	TRY(halt_application(&hold->halt));
	TRY(halt_all_threads(&hold->halt));
	return memory_open(hold->halt.vm->process, &hold->memory);
}

static struct error *poll_threads(struct hold *hold, uint64_t stalled)
{
	struct halt *halt = &hold->halt;
	if (!halt->paused)
		return NULL;
	// A JVM that is killed cannot finish exiting until we let go.
	if (tracee_has_died(&halt->vm_thread))
		return access_exited(halt->vm->process->pid);
	if (stalled <= STALL_LIMIT)
		return NULL;
	return error_create(EXIT_TIMEOUT, "write to a local file, or to a faster reader",
			    "the output stalled for %d s while the JVM was frozen",
			    (int)(STALL_LIMIT / SECOND));
}

static struct error *close_hold(struct hold *hold, struct error *error)
{
	const struct vm *vm = hold->halt.vm;
	halt_close(&hold->halt);
	memory_close(&hold->memory);
	if (hold_may_blame_death(error) && hold_memory_is_gone(&vm->memory))
		return error_first(access_exited(vm->process->pid), error);
	return error;
}

const struct hold_method FREEZE_HOLD = {
	.prepare = prepare,
	.capture = capture,
	.poll = poll_threads,
	.close = close_hold,
};
