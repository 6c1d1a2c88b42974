// The method fork: the JVM stands still only while it forks, and we read the child.
#include "base/clock.h"
#include "base/log.h"
#include "base/phrase.h"
#include "hold/fork/guards.h"
#include "hold/hold.h"
#include "hold/ptrace/seccomp.h"
#include "os/proc/access.h"
#include "os/proc/kernel.h"
#include "output/spool.h"

// Of what the child unmaps between two renewals of its lease.
#define LEAST_PIECE (32 * MIB)
#define MOST_PIECES 256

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
	if (needs->must_stop_growth && !needs->named)
		return error_create(EXIT_FAILED, NULL,
				    "the JVM would reach its memory limit meanwhile");
	if (needs->event.happened && needs->event.kind == OOM_THREADS)
		return error_create(EXIT_FAILED, NULL, "the JVM can start no more threads");
	TRY(guards_check_fork(vm));
	bool is_budgeted, unsure = false;
	struct terms terms;
	TRY(guards_check_memory(vm, needs, &is_budgeted, &terms));
	if (needs->foretells)
		TRY(seccomp_foresee(vm->process, vm->vm_thread,
				    is_budgeted ? STUB_TO_BUDGET : STUB_TO_FORK, &unsure));
	if (is_budgeted)
		*ret_caveat =
			unsure ? "within a memory budget; or freeze, if the JVM outruns that or "
				 "its seccomp filter forbids a fork"
			       : "within a memory budget; or freeze, if the JVM outruns that";
	else if (unsure)
		*ret_caveat = "or freeze, if its seccomp filter forbids a fork";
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
	return refuse(hold->needs.named, obstacle);
}

static struct error *prepare_budget(struct hold *hold)
{
	const struct vm *vm = hold->halt.vm;
	struct keeper *keeper = &hold->keeper;
	keeper->halt = &hold->halt;
	TRY(guards_check_memory(vm, &hold->needs, &hold->is_budgeted, &keeper->terms));
	if (!hold->is_budgeted)
		return NULL;
	gauge_open(vm->process, hold->needs.own_memory, hold->needs.named, &keeper->gauge);
	gauge_read(&keeper->gauge);
	kernel_ask_short_turns(0);
	log_note("forking within a budget that needs %s: %s a millisecond on each of %u CPUs",
		 phrase_size(terms_least_spare(&keeper->terms)).text,
		 phrase_size(keeper->terms.rate).text, (unsigned)keeper->terms.cpus);
	return NULL;
}

static struct error *prepare(struct hold *hold)
{
	// The guards again, since we may have waited for our turn or for a reader.
	TRY(fail_alone(hold, prepare_budget(hold)));
	TRY(halt_prepare(&hold->halt));
	enum stub_use use = hold->is_budgeted ? STUB_TO_BUDGET : STUB_TO_FORK;
	return fail_alone(hold, stub_install(hold->halt.vm, use, &hold->stub));
}

static struct error *tell_of_kill(const struct hold *hold)
{
	return error_create(EXIT_FAILED, "use --method freeze, which needs no memory",
			    "the fork of JVM %d was killed, %s", hold->halt.vm->process->pid,
			    hold->is_budgeted
				    ? "most likely since heapdump fell behind with its budget"
				    : "perhaps for lack of memory");
}

// What is left of a killed child looks like many other faults. Takes `error`, which may be NULL.
static struct error *blame_kill(const struct hold *hold, struct error *error)
{
	return error && fork_has_died(&hold->fork) ? error_first(tell_of_kill(hold), error) : error;
}

static struct error *begin_lease(struct hold *hold)
{
	TRY(fork_open(&hold->fork, &hold->stub));
	return keeper_begin(&hold->keeper, &hold->fork.calls);
}

// The JVM may run on only once the child's lease has begun.
static struct error *fork_and_release(struct hold *hold)
{
	struct error *error = fork_jvm(&hold->halt.vm_thread, &hold->stub, &hold->fork);
	if (!error && hold->is_budgeted)
		error = blame_kill(hold, begin_lease(hold));
	if (error)
		fork_kill(&hold->fork);
	halt_release(&hold->halt);
	return error;
}

static struct error *settle(struct hold *hold)
{
	if (!hold->is_budgeted)
		TRY(fork_open(&hold->fork, &hold->stub));
	return fork_settle(&hold->fork, &hold->memory);
}

static void start_budget(struct hold *hold)
{
	const struct vm *vm = hold->halt.vm;
	hold->poll_interval = KEEPER_INTERVAL;
	hold->polls_are_urgent = keeper_is_pressed(&hold->keeper);
	hold->fork.calls.most_bytes =
		align_up(max_u64(LEAST_PIECE, vm->heap.size / MOST_PIECES), LEAST_PIECE);
	int file = hold->may_spill ? spool_create_on_disk(hold->spill_directory, hold->disk_reserve)
				   : -1;
	if (file >= 0)
		error_discard(spill_start(&hold->keeper.spill, &hold->fork, vm->process, file,
					  hold->disk_reserve, &hold->memory));
	else
		log_note("no copied page will be moved to disk");
}

static struct error *capture(struct hold *hold)
{
	TRY(halt_application(&hold->halt));
	struct error *error = fork_and_release(hold);
	if (!error)
		error = blame_kill(hold, settle(hold));
	TRY(fail_alone(hold, error));
	if (hold->is_budgeted)
		start_budget(hold);
	return NULL;
}

static struct error *poll_child(struct hold *hold, uint64_t stalled)
{
	(void)stalled;
	if (hold->is_abandoned)
		return NULL;
	if (hold->is_budgeted) {
		struct error *error = keeper_poll(&hold->keeper);
		hold->method_failed |= error != NULL;
		return error && error->status == EXIT_NO_JVM
			       ? error_first(tell_of_kill(hold), error)
			       : error;
	}
	// A container cannot end until we have reaped the fork. The next read tells of its death.
	if (calls_are_idle(&hold->fork.calls, 0))
		error_discard(calls_begin(&hold->fork.calls, NULL));
	return NULL;
}

static void give_back(struct hold *hold, uint64_t start, uint64_t end)
{
	fork_unmap(&hold->fork, start, end);
}

static void abandon(struct hold *hold)
{
	hold->is_abandoned |= !hold_memory_is_gone(&hold->memory);
	fork_kill(&hold->fork);
	if (hold->is_budgeted)
		keeper_release(&hold->keeper);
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
	return tell_of_kill(hold);
}

// Takes `error`, which may be NULL.
static struct error *close_budget(struct hold *hold, struct error *error)
{
	struct keeper *keeper = &hold->keeper;
	keeper_release(keeper);
	spill_close(&keeper->spill);
	hold->forked_in_budget = hold->fork.child.thread != 0;
	hold->extra_memory = gauge_peak(&keeper->gauge);
	gauge_close(&keeper->gauge);
	log_note("the fork took up to %s, and %s were moved to disk",
		 phrase_size(hold->extra_memory).text, phrase_size(keeper->spill.size).text);
	if (!keeper->spill.lost_pages)
		return error;
	hold->method_failed = true;
	return error_first(error_create(EXIT_OUTPUT, "write to another disk",
					"a temporary file cannot be read back"),
			   error);
}

static struct error *close_hold(struct hold *hold, struct error *error)
{
	halt_release(&hold->halt);
	if (hold_may_blame_death(error) && !hold->is_abandoned &&
	    hold_memory_is_gone(&hold->memory))
		error = error_first(explain_death(hold), error);
	fork_kill(&hold->fork);
	if (hold->is_budgeted)
		error = close_budget(hold, error);
	fork_close(&hold->fork);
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
	.abandon = abandon,
	.close = close_hold,
};
