#include "hold/fork/child.h"

#include <signal.h>
#include <sys/syscall.h>

#include "base/clock.h"

// Enough to copy the page tables of terabytes.
#define STEP_PATIENCE (120 * SECOND)

// Runs to the next system-call stop or clone event. Nothing may cancel this: the steps are short,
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

// A child that shared the JVM's descriptors would keep its ports bound after its exit. Where
// close_range cannot end the sharing, as before Linux 5.9, the child gets copies that we can close.
static struct error *clone_with_own_files(struct tracee *helper, struct fork *fork)
{
	struct system_call call = { 0 };
	TRY(step(helper, &call));
	if (call.number != SYS_clone || !call.entering)
		return error_create(EXIT_FAILED, NULL, "the JVM did not fork");
	TRY(inject_replace_call(helper->thread, SYS_clone, 0, 0));
	fork->has_own_files = true;
	return NULL;
}

static struct error *run_stub(struct tracee *vm_thread, const struct stub *stub,
			      struct tracee *helper, struct fork *fork)
{
	struct system_call close_range = { 0 };
	TRY(inject_fork(vm_thread->thread, &stub->writable, stub->address));
	TRY(step(vm_thread, &close_range));
	TRY(run_to_clone(vm_thread, helper));
	if (close_range.result != 0)
		TRY(clone_with_own_files(helper, fork));
	return run_to_clone(helper, &fork->child);
}

struct error *fork_jvm(struct tracee *vm_thread, const struct stub *stub, struct fork *ret)
{
	*ret = (struct fork){ 0 };
	struct tracee helper = { 0 };
	struct error *error = run_stub(vm_thread, stub, &helper, ret);
	// Before the JVM starts to copy pages, the child must be the one that the kernel would
	// kill.
	if (!error && !process_offer_to_oom_killer(ret->child.thread)) {
		error = error_create(EXIT_FAILED, NULL, "the fork's oom_score_adj cannot be set");
		fork_discard(ret);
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

static struct error *make_call(struct tracee *child, long number, uint64_t first, uint64_t second)
{
	TRY(inject_replace_call(child->thread, number, first, second));
	return run_to_exit(child);
}

static struct error *close_files(struct fork *fork, const struct process *process)
{
	number_vector files = { 0 };
	struct error *error = process_descriptors(process, &files);
	if (!error && files.count && !fork->has_own_files)
		error = error_create(EXIT_FAILED, NULL,
				     "the fork cannot let go of the JVM's files");
	for (size_t i = 0; i < files.count && !error; i++)
		error = make_call(&fork->child, SYS_close, (uint64_t)files.items[i], 0);
	VECTOR_FREE(&files);
	return error;
}

struct error *fork_settle(struct fork *fork, struct memory *ret)
{
	TRY(run_to_exit(&fork->child));
	struct process process;
	TRY(process_open(fork->child.thread, &process));
	struct error *error = close_files(fork, &process);
	if (!error)
		error = memory_open(&process, ret);
	process_close(&process);
	return error;
}

void fork_unmap(struct fork *fork, uint64_t start, uint64_t size)
{
	// Not MADV_DONTNEED, which would turn a late read into silent zeros. A failure here means
	// that the child is dead, and the next read says so.
	if (fork->child.stop == STOP_SYSTEM_CALL)
		error_discard(make_call(&fork->child, SYS_munmap, start, size));
}

void fork_discard(struct fork *fork)
{
	struct tracee *child = &fork->child;
	if (!child->thread || child->stop == STOP_GONE)
		return;
	// Until we have seen its end, its pid cannot be reused. The helper reaps it after us.
	kill(child->thread, SIGKILL);
	do
		child->stop = STOP_NONE;
	while (tracee_wait(child, STEP_PATIENCE) && child->stop != STOP_GONE);
	child->stop = STOP_GONE;
}
