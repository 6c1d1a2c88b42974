// The method fork: the JVM stands still only while it forks, and we read the child.
#include "hold/fork/guards.h"
#include "hold/hold.h"
#include "hold/ptrace/seccomp.h"
#include "os/proc/access.h"

// `obstacle` may be NULL.
static struct error *refuse(bool named, struct error *obstacle)
{
	if (!obstacle || !named)
		return obstacle;
	return error_with_remedy(error_with_context(obstacle, "cannot use --method fork"),
				 "leave --method out, or use --method freeze");
}

static struct error *find_obstacle(const struct vm *vm, const struct condition *condition,
				   const struct hold_needs *needs, const char **ret_caveat)
{
	if (condition->stopped)
		return error_create(EXIT_FAILED, NULL, "the JVM is stopped");
	if (condition->in_hook && !needs->named)
		return error_create(EXIT_FAILED, NULL,
				    "the JVM waits in its OutOfMemoryError hook");
	if (needs->event.happened && needs->event.kind == OOM_THREADS)
		return error_create(EXIT_FAILED, NULL, "the JVM can start no more threads");
	TRY(guards_check_fork(vm, needs->own_memory, needs->named));
	bool unsure = false;
	if (needs->foretells)
		TRY(seccomp_foresee(vm->process, vm->vm_thread, STUB_TO_FORK, &unsure));
	*ret_caveat = unsure ? "or freeze, if its seccomp filter forbids a fork" : NULL;
	return NULL;
}

static struct error *check(const struct vm *vm, const struct condition *condition,
			   const struct hold_needs *needs, const char **ret_caveat)
{
	return refuse(needs->named, find_obstacle(vm, condition, needs, ret_caveat));
}

static struct error *fail_alone(struct hold *hold, struct error *obstacle)
{
	hold->method_failed = obstacle;
	return refuse(hold->named, obstacle);
}

static struct error *prepare(struct hold *hold)
{
	TRY(halt_prepare(&hold->halt));
	return fail_alone(hold, stub_install(hold->halt.vm, STUB_TO_FORK, &hold->stub));
}

static struct error *capture(struct hold *hold)
{
	TRY(halt_application(&hold->halt));
	struct error *error = fork_jvm(&hold->halt.vm_thread, &hold->stub, &hold->fork);
	halt_release(&hold->halt);
	return fail_alone(hold, error ? error : fork_settle(&hold->fork, &hold->memory));
}

static struct error *poll_child(struct hold *hold, uint64_t stalled)
{
	(void)stalled;
	// A container cannot end until we have reaped the fork. The next read tells of its death.
	tracee_has_died(&hold->fork.child);
	return NULL;
}

static void give_back(struct hold *hold, uint64_t start, uint64_t end)
{
	fork_unmap(&hold->fork, start, end - start);
}

static struct error *explain_death(struct hold *hold)
{
	const struct vm *vm = hold->halt.vm;
	if (hold_memory_is_gone(&vm->memory)) {
		hold->method_failed = false;
		return access_exited(vm->process->pid);
	}
	if (!hold->memory.read)
		return NULL;
	hold->method_failed = true;
	return error_create(EXIT_FAILED, "use --method freeze, which needs no memory",
			    "the fork of JVM %d was killed, perhaps for lack of memory",
			    vm->process->pid);
}

static struct error *close_hold(struct hold *hold, struct error *error)
{
	halt_release(&hold->halt);
	if (hold_may_blame_death(error) && hold_memory_is_gone(&hold->memory))
		error = error_first(explain_death(hold), error);
	fork_discard(&hold->fork);
	memory_close(&hold->memory);
	stub_close(&hold->stub);
	halt_close(&hold->halt);
	return error;
}

const struct hold_method FORK_HOLD = {
	.check = check,
	.prepare = prepare,
	.capture = capture,
	.poll = poll_child,
	.give_back = give_back,
	.close = close_hold,
};
