#include "hold/fork/twin.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/text.h"
#include "os/proc/kernel.h"

// The VM thread may be in a long collection, which goes on meanwhile.
#define CALL_PATIENCE (120 * SECOND)
// No collection can begin while we hold that thread.
#define HELD_PATIENCE SECOND

static struct error *spawn(const struct vm *vm, struct tracee *vm_thread, const struct stub *stub,
			   const struct cancel *cancel, struct fork *ret)
{
	uint64_t deadline = clock_now() + CALL_PATIENCE;
	for (struct system_call call = { 0 }; !call.entering;)
		TRY(tracee_run_to_call(vm->process, vm_thread, deadline, cancel, &call));
	TRY(fork_jvm(vm_thread, stub, true, ret));
	return fork_open(ret, stub);
}

struct error *twin_make(const struct vm *vm, enum stub_use use, bool trusts_filter,
			const sigset_t *signals_before, const struct cancel *cancel,
			twin_function *detach, struct fork *ret)
{
	*ret = (struct fork){ 0 };
	struct tracee vm_thread;
	struct stub stub = { 0 };
	struct error *error = tracee_hold(vm->process, vm->vm_thread, clock_now() + CALL_PATIENCE,
					  cancel, &vm_thread);
	if (!error)
		error = stub_install(vm, use, trusts_filter, &stub);
	if (!error)
		error = spawn(vm, &vm_thread, &stub, cancel, ret);
	uint64_t patience = ret->calls.patience;
	ret->calls.patience = HELD_PATIENCE;
	if (!error)
		error = detach(ret);
	ret->calls.patience = patience;
	// It must not write to that stack again.
	if (error)
		fork_kill(ret);
	tracee_release(&vm_thread);
	tracing_allow_stops(signals_before);
	stub_close(&stub);
	return error ? error : fork_close_files(ret);
}

struct error *twin_rename(struct fork *twin, const char *name)
{
	struct first_call first = { .call = { { PR_SET_NAME, twin->calls.area.start },
					      SYS_prctl } };
	text_copy((char *)first.data, sizeof(first.data), name);
	return calls_make(&twin->calls, &first, "take a name");
}

struct error *twin_map_lists(struct fork *twin)
{
	TRY(twin_rename(twin, TWIN_NAME));
	kernel_ask_short_turns(twin->child.thread);
	struct address_range *area = &twin->calls.area;
	uint64_t size = area->end - area->start;
	struct first_call first = { .call = { .number = SYS_mmap,
					      .arguments = { 0, size, PROT_READ | PROT_WRITE,
							     TWIN_MAP_FLAGS } } };
	TRY(calls_make(&twin->calls, &first, "map memory"));
	*area = (struct address_range){ (uint64_t)first.call.number,
					(uint64_t)first.call.number + size };
	return NULL;
}

void twin_close(struct fork *twin)
{
	struct calls *calls = &twin->calls;
	struct listed_call unmap = { .number = SYS_munmap,
				     .arguments = { calls->area.start,
						    calls->area.end - calls->area.start } };
	if (twin->is_open && calls_are_idle(calls, HELD_PATIENCE))
		calls_end_with(calls, unmap);
	fork_close(twin);
	*twin = (struct fork){ 0 };
}
