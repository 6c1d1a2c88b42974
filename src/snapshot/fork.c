#include "snapshot/fork.h"

#include <signal.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "snapshot/arch/inject.h"

#define CODE_PAGE_SIZE (4 * KIB)
#define STUB_ALIGNMENT 16
// Enough to copy the page tables of terabytes.
#define STEP_PATIENCE (120 * SECOND)

struct error *fork_place_stub(const struct vm *vm, const struct memory *writable, uint64_t *ret)
{
	static const uint8_t zeros[CODE_PAGE_SIZE];
	uint8_t present[CODE_PAGE_SIZE];
	size_t size = (uintptr_t)fork_stub_end - (uintptr_t)fork_stub;
	*ret = align_down(align_up(vm->libjvm.text_end, CODE_PAGE_SIZE) - size, STUB_ALIGNMENT);
	if (*ret >= vm->libjvm.text_end) {
		TRY(memory_read(writable, *ret, present, size));
		// The stub of an earlier dump stays, since its helper may still run in it.
		if (memcmp(present, fork_stub, size) == 0)
			return NULL;
		if (memcmp(present, zeros, size) == 0)
			return memory_write(writable, *ret, fork_stub, size);
	}
	return error_create(EXIT_FAILED, NULL, "libjvm has no room for the fork stub");
}

// Runs to the next system-call stop or clone event. No watch can end this: the steps are short,
// and a half-made fork is best finished.
static struct error *step(struct tracee *tracee, struct system_call *ret)
{
	do {
		tracee_resume(tracee);
		TRY(tracee_await(tracee, clock_now() + STEP_PATIENCE, NULL));
		if (tracee->stop == STOP_GONE)
			return error_create(EXIT_FAILED, NULL, "the fork was killed");
	} while (tracee->stop != STOP_SYSTEM_CALL && tracee->stop != STOP_CLONE);
	return inject_read_call(tracee->thread, ret);
}

static struct error *run_to_clone(struct tracee *tracee, struct tracee *ret)
{
	enum {
		MOST_STOPS = 64,
		FIRST_RESTART_CODE = 512
	};
	for (int i = 0; i < MOST_STOPS; i++) {
		struct system_call call = { 0 };
		TRY(step(tracee, &call));
		if (tracee->stop == STOP_CLONE) {
			*ret = tracee_clone(tracee);
			return NULL;
		}
		if (call.number == SYS_clone && !call.entering && -call.result < FIRST_RESTART_CODE)
			return error_from_errno(EXIT_FAILED, (int)-call.result,
						"the JVM cannot fork");
	}
	return error_create(EXIT_FAILED, NULL, "the JVM did not fork");
}

struct error *fork_jvm(struct tracee *vm_thread, const struct memory *writable, uint64_t stub,
		       struct tracee *child)
{
	struct tracee helper = { 0 };
	struct error *error = inject_hijack(vm_thread->thread, writable, stub);
	if (!error)
		error = run_to_clone(vm_thread, &helper);
	if (!error)
		error = run_to_clone(&helper, child);
	// Before the JVM starts to copy pages, the child must be the one that the kernel would
	// kill.
	if (!error && !process_offer_to_oom_killer(child->thread)) {
		error = error_create(EXIT_FAILED, NULL, "the fork's oom_score_adj cannot be set");
		fork_discard(child);
	}
	tracee_release(vm_thread);
	tracee_release(&helper);
	return error;
}

static struct error *run_to_exit(struct tracee *child)
{
	enum {
		MOST_STOPS = 16
	};
	for (int i = 0; i < MOST_STOPS; i++) {
		struct system_call call = { 0 };
		TRY(step(child, &call));
		if (call.number == SYS_exit && call.entering)
			return NULL;
	}
	return error_create(EXIT_FAILED, NULL, "the fork did not reach its exit");
}

struct error *fork_settle(struct tracee *child, struct memory *ret)
{
	TRY(run_to_exit(child));
	struct process process;
	TRY(process_open(child->thread, &process));
	struct error *error = memory_open(&process, false, ret);
	process_close(&process);
	return error;
}

void fork_unmap(struct tracee *child, uint64_t start, uint64_t size)
{
	// Not MADV_DONTNEED, which would turn a late read into silent zeros. A failure here means
	// that the child is dead, and the next read says so.
	if (child->stop != STOP_SYSTEM_CALL)
		return;
	struct error *error = inject_replace_call(child->thread, SYS_munmap, start, size);
	error_free(error ? error : run_to_exit(child));
}

void fork_discard(struct tracee *child)
{
	if (!child->thread || child->stop == STOP_GONE)
		return;
	// Until we have seen its end, its pid cannot be reused. The helper reaps it after us.
	kill(child->thread, SIGKILL);
	do
		child->stop = STOP_NONE;
	while (tracee_wait(child, STEP_PATIENCE) && child->stop != STOP_GONE);
	child->stop = STOP_GONE;
}
