#include "snapshot/snapshot.h"

#include <stdio.h>

#include "base/clock.h"
#include "snapshot/catch.h"
#include "snapshot/fork.h"
#include "snapshot/guards.h"
#include "snapshot/seccomp.h"
#include "target/access.h"
#include "target/attach.h"

struct attempt {
	struct snapshot *snapshot;
	const struct vm *vm;
	const struct snapshot_options *options;
	const struct watch *watch;
	struct tracee vm_thread;
	struct memory writable;
	uint64_t stub;
};

// If Ctrl-Z stopped us while we hold a thread, it would stop the JVM too.
static void mask_stop_signals(int how)
{
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGTSTP);
	sigaddset(&signals, SIGTTIN);
	sigaddset(&signals, SIGTTOU);
	pthread_sigmask(how, &signals, NULL);
}

static uint64_t deadline_of(const struct attempt *attempt)
{
	return clock_now() + attempt->options->patience;
}

static struct error *seize_vm_thread(struct attempt *attempt)
{
	const struct vm *vm = attempt->vm;
	mask_stop_signals(SIG_BLOCK);
	int errnum = tracee_seize(vm->vm_thread, true, &attempt->vm_thread);
	if (errnum) {
		TRY(access_require_untraced(vm->process, vm->vm_thread));
		return access_explain(vm->process, errnum, "trace");
	}
	return tracee_await(&attempt->vm_thread, deadline_of(attempt), attempt->watch);
}

static struct error *catch_vm_thread(struct attempt *attempt)
{
	return catch_safepoint(attempt->vm, &attempt->vm_thread, deadline_of(attempt),
			       attempt->watch, &attempt->snapshot->paused_since);
}

static void end_pause(struct snapshot *snapshot)
{
	if (!sigismember(&snapshot->signals_before, SIGTSTP))
		mask_stop_signals(SIG_UNBLOCK);
	catch_await_resumption(snapshot->vm);
	snapshot->pause += clock_now() - snapshot->paused_since;
}

// Takes `obstacle`, which says why there can be no fork.
static struct error *fall_back(struct attempt *attempt, struct error *obstacle)
{
	if (!obstacle)
		return NULL;
	if (attempt->options->method == METHOD_FORK)
		return error_with_remedy(error_with_context(obstacle, "cannot use --method fork"),
					 "leave --method out, or use --method freeze");
	struct snapshot *snapshot = attempt->snapshot;
	snapshot->method = METHOD_FREEZE;
	snprintf(snapshot->reason, sizeof(snapshot->reason), "%s", obstacle->cause);
	error_free(obstacle);
	return NULL;
}

static struct error *prepare_fork(struct attempt *attempt)
{
	const struct vm *vm = attempt->vm;
	TRY(seccomp_check_stub(vm->process, vm->vm_thread));
	TRY(memory_open(vm->process, true, &attempt->writable));
	return fork_place_stub(vm, &attempt->writable, &attempt->stub);
}

static struct error *fork_caught(struct attempt *attempt)
{
	struct snapshot *snapshot = attempt->snapshot;
	struct error *error =
		fork_jvm(&attempt->vm_thread, &attempt->writable, attempt->stub, &snapshot->child);
	end_pause(snapshot);
	if (!error)
		error = fork_settle(&snapshot->child, &snapshot->memory);
	if (error)
		fork_discard(&snapshot->child);
	return error;
}

static struct error *freeze_caught(struct attempt *attempt)
{
	struct snapshot *snapshot = attempt->snapshot;
	TRY(VECTOR_PUSH(&snapshot->frozen, attempt->vm_thread));
	attempt->vm_thread.stop = STOP_GONE;
	TRY(freeze_threads(attempt->vm->process, &snapshot->frozen, deadline_of(attempt),
			   attempt->watch));
	return memory_open(attempt->vm->process, false, &snapshot->memory);
}

static struct error *require_attachable(const struct vm *vm)
{
	TRY(access_require_untraced(vm->process, vm->process->pid));
	TRY(access_require_untraced(vm->process, vm->vm_thread));
	if (!vm->attach_enabled)
		return error_create(EXIT_NO_JVM, "start it without -XX:+DisableAttachMechanism",
				    "JVM %d has attach disabled", vm->process->pid);
	if (process_state(vm->process) == 'T')
		return error_create(EXIT_NO_JVM, "continue it with `kill -CONT`",
				    "JVM %d is stopped", vm->process->pid);
	return NULL;
}

static struct error *hold_still(struct attempt *attempt)
{
	struct snapshot *snapshot = attempt->snapshot;
	TRY(require_attachable(attempt->vm));
	if (snapshot->method == METHOD_FORK)
		TRY(fall_back(attempt,
			      guards_check_fork(attempt->vm, attempt->options->own_memory)));
	TRY(attach_start_listener(attempt->vm->process, deadline_of(attempt), attempt->watch));
	TRY(seize_vm_thread(attempt));
	if (snapshot->method == METHOD_FORK)
		TRY(fall_back(attempt, prepare_fork(attempt)));
	TRY(catch_vm_thread(attempt));
	if (snapshot->method == METHOD_FORK) {
		TRY(fall_back(attempt, fork_caught(attempt)));
		if (snapshot->method == METHOD_FORK)
			return NULL;
		TRY(seize_vm_thread(attempt));
		TRY(catch_vm_thread(attempt));
	}
	return freeze_caught(attempt);
}

struct error *snapshot_take(const struct vm *vm, const struct snapshot_options *options,
			    const struct watch *watch, struct snapshot *ret)
{
	*ret = (struct snapshot){ .vm = vm, .method = options->method };
	if (ret->method == METHOD_AUTO)
		ret->method = METHOD_FORK;
	sigset_t child;
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	pthread_sigmask(SIG_BLOCK, &child, &ret->signals_before);

	struct attempt attempt = { ret, vm, options, watch };
	struct error *error = hold_still(&attempt);
	tracee_release(&attempt.vm_thread);
	memory_close(&attempt.writable);
	if (!error)
		return NULL;
	snapshot_close(ret);
	return snapshot_explain(ret, error);
}

void snapshot_give_back(struct snapshot *snapshot, uint64_t start, uint64_t end)
{
	if (snapshot->method == METHOD_FORK && start < end)
		fork_unmap(&snapshot->child, start, end - start);
}

void snapshot_thaw(struct snapshot *snapshot)
{
	if (!snapshot->frozen.count)
		return;
	freeze_release(&snapshot->frozen);
	end_pause(snapshot);
}

struct error *snapshot_explain(struct snapshot *snapshot, struct error *error)
{
	if (!error || (error->status != EXIT_FAILED && error->status != EXIT_NO_JVM))
		return error;
	struct error *better = NULL;
	uint8_t byte;
	const struct memory *live = &snapshot->vm->memory, *image = &snapshot->memory;
	bool image_lives = image->read && image->read(image, 0, &byte, 1) >= 0;
	if (!image_lives && live->read(live, 0, &byte, 1) < 0)
		better = access_exited(snapshot->vm->process->pid);
	else if (!image_lives && image->read)
		better = error_create(EXIT_FAILED, "use --method freeze, which needs no memory",
				      "the fork of JVM %d was killed, perhaps for lack of memory",
				      snapshot->vm->process->pid);
	return error_first(better, error);
}

void snapshot_close(struct snapshot *snapshot)
{
	snapshot_thaw(snapshot);
	fork_discard(&snapshot->child);
	memory_close(&snapshot->memory);
	pthread_sigmask(SIG_SETMASK, &snapshot->signals_before, NULL);
}
