// The method fork: the JVM stands still only while it forks, and we read the child.
#include "hold/fork/fork.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/phrase.h"
#include "hold/fork/guards.h"
#include "hold/ptrace/seccomp.h"
#include "os/memory/pagemap.h"
#include "os/proc/access.h"
#include "output/spool.h"

// Of what the child unmaps between two renewals of its lease.
#define LEAST_PIECE (32 * MIB)
#define MOST_PIECES 256

struct error *fork_check_moment(const struct condition *condition, const struct hold_needs *needs)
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
	return NULL;
}

struct error *fork_check_means(const struct vm *vm, const struct hold_needs *needs,
			       const char **ret_caveat)
{
	TRY(guards_check_fork(vm));
	bool unsure = false;
	struct fork_plan plan;
	TRY(plan_draw_up(vm, needs, &plan));
	if (needs->foretells)
		TRY(seccomp_foresee(vm->process, vm->vm_thread,
				    vm->collector->shares_heap ? STUB_TO_PROTECT
				    : plan.needs_fuses	       ? STUB_TO_TWIN
							       : STUB_TO_FORK,
				    needs->trusts_filter, &unsure));
	if (plan.is_budgeted)
		*ret_caveat =
			unsure ? "within a memory budget; or freeze, if the JVM outruns that or "
				 "its seccomp filter forbids a fork"
			       : "within a memory budget; or freeze, if the JVM outruns that";
	else if (unsure)
		*ret_caveat =
			vm->collector->shares_heap
				? "or freeze, if its seccomp filter forbids userfaultfd or a fork"
				: "or freeze, if its seccomp filter forbids a fork";
	return NULL;
}

static struct error *find_obstacle(const struct vm *vm, const struct condition *condition,
				   const struct hold_needs *needs, const char **ret_caveat)
{
	TRY(fork_check_moment(condition, needs));
	if (vm->collector->shares_heap)
		return error_create(EXIT_NO_JVM, NULL, "%s keeps its heap in shared memory",
				    vm->collector->name);
	if (!vm->heap_forkable)
		return error_create(EXIT_FAILED, NULL,
				    "the heap is in shared memory or huge pages");
	return fork_check_means(vm, needs, ret_caveat);
}

static struct error *check(const struct vm *vm, const struct condition *condition,
			   const struct hold_needs *needs, const char **ret_caveat)
{
	return hold_refuse(needs, find_obstacle(vm, condition, needs, ret_caveat));
}

static struct error *prepare(struct hold *hold)
{
	struct forking *forking = hold->state;
	struct halt *halt = &hold->halt;
	TRY(halt_begin(halt));
	struct error *error = preparation_guard(hold);
	if (!error && forking->before_holding)
		error = forking->before_holding(hold);
	if (error)
		return error_first(cancel_poll(halt->cancel), hold_fail_alone(hold, error));
	TRY(preparation_await_moment(hold));
	TRY(halt_seize(halt));
	return hold_fail_alone(hold, stub_install(halt->vm, STUB_TO_FORK, hold->needs.trusts_filter,
						  &forking->stub));
}

static struct error *tell_of_kill(const struct hold *hold)
{
	const struct forking *forking = hold->state;
	return error_create(
		EXIT_FAILED, "use --method freeze, which needs no memory",
		"the fork of JVM %d was killed%s", hold->halt.vm->process->pid,
		lease_has_run_out(&forking->keeper.lease)
			? " when its lease ran out: heapdump was stopped, or got no CPU "
			  "time or no memory"
			: "");
}

// What is left of a killed child looks like many other faults. Takes `error`, which may be NULL.
static struct error *blame_kill(const struct hold *hold, struct error *error)
{
	const struct forking *forking = hold->state;
	return error && (lease_has_run_out(&forking->keeper.lease) || fork_has_died(&forking->fork))
		       ? error_first(tell_of_kill(hold), error)
		       : error;
}

static struct error *begin_lease(struct hold *hold)
{
	struct forking *forking = hold->state;
	TRY(fork_offer_to_oom_killer(&forking->fork));
	TRY(fork_open(&forking->fork, &forking->stub));
	return keeper_begin(&forking->keeper, &forking->fork.calls);
}

// The JVM may run on only once the child's lease has begun.
static struct error *fork_and_release(struct hold *hold)
{
	struct forking *forking = hold->state;
	struct error *error = forking->before_forking ? forking->before_forking(hold) : NULL;
	if (!error)
		error = fork_jvm(&hold->halt.vm_thread, &forking->stub, false, &forking->fork);
	if (!error)
		error = blame_kill(hold, begin_lease(hold));
	if (error)
		fork_kill(&forking->fork);
	halt_release(&hold->halt);
	return error;
}

static void start_budget(struct hold *hold)
{
	struct forking *forking = hold->state;
	const struct vm *vm = hold->halt.vm;
	uint64_t disk_reserve = hold->heap_used; // for the output
	int file = hold->may_spill ? spool_create_on_disk(hold->spill_directory, disk_reserve) : -1;
	if (file >= 0)
		error_discard(spill_start(&forking->keeper.spill, &forking->fork, vm->process, file,
					  disk_reserve, &hold->pagemap, &hold->memory));
	else
		log_note("no copied page will be moved to disk");
}

static struct error *capture(struct hold *hold)
{
	struct forking *forking = hold->state;
	TRY(halt_application(&hold->halt));
	struct error *error = fork_and_release(hold);
	if (!error)
		error = blame_kill(hold, fork_settle(&forking->fork, &hold->memory));
	TRY(hold_fail_alone(hold, error));
	hold->process = &forking->fork.process;
	hold->private_size = process_private_size(hold->process);
	hold->pagemap = pagemap_open(hold->process);
	if (hold->pagemap.read)
		lease_guard_reads(&forking->keeper.lease, &hold->pagemap);
	lease_guard_reads(&forking->keeper.lease, &hold->memory);
	forking->fork.calls.most_bytes = align_up(
		max_u64(LEAST_PIECE, hold->halt.vm->heap.capacity / MOST_PIECES), LEAST_PIECE);
	bool unshares = forking->unsharing.pages.count;
	hold->poll_interval = hold->is_budgeted || unshares ? KEEPER_INTERVAL : 0;
	// The collector's threads should not wait for a CPU behind our workers either.
	hold->polls_are_urgent =
		unshares || (hold->is_budgeted && keeper_is_pressed(&forking->keeper));
	if (hold->is_budgeted)
		start_budget(hold);
	return NULL;
}

static void poll_twin(struct hold *hold)
{
	struct forking *forking = hold->state;
	struct fork *twin = &forking->twin;
	if (!twin->is_open)
		return;
	bool is_idle = calls_are_idle(&twin->calls, 0);
	if (twin->child.stop == STOP_GONE || (is_idle && keeper_has_room(&forking->keeper) &&
					      !unsharing_go_on(&forking->unsharing, twin))) {
		twin_close(twin);
		log_note("no more pages are copied ahead");
	}
}

static struct error *poll_child(struct hold *hold, uint64_t stalled)
{
	struct forking *forking = hold->state;
	(void)stalled;
	if (forking->is_abandoned)
		return NULL;
	struct error *error = blame_kill(hold, keeper_poll(&forking->keeper));
	hold->method_failed |= error != NULL;
	if (!error)
		poll_twin(hold);
	return error;
}

static void give_back(struct hold *hold, uint64_t start, uint64_t end)
{
	struct forking *forking = hold->state;
	fork_unmap(&forking->fork, start, end);
}

static void abandon(struct hold *hold)
{
	struct forking *forking = hold->state;
	forking->is_abandoned |= !hold_memory_is_gone(&hold->memory);
	fork_kill(&forking->fork);
	keeper_release(&forking->keeper);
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
static struct error *close_keeper(struct hold *hold, struct error *error)
{
	struct forking *forking = hold->state;
	struct keeper *keeper = &forking->keeper;
	keeper_release(keeper);
	spill_close(&keeper->spill);
	fuses_close(&keeper->fuses);
	hold->forked_in_budget = hold->is_budgeted && forking->fork.child.thread;
	hold->extra_memory = hold->forked_in_budget ? gauge_peak(&keeper->gauge) : 0;
	gauge_close(&keeper->gauge);
	log_note("the fork took up to %s, and %s were moved to disk",
		 phrase_size(gauge_peak(&keeper->gauge)).text,
		 phrase_size(keeper->spill.size).text);
	if (!keeper->spill.lost_pages)
		return error;
	hold->method_failed = true;
	return error_first(error_create(EXIT_OUTPUT, "write to another disk",
					"a temporary file cannot be read back"),
			   error);
}

static struct error *close_hold(struct hold *hold, struct error *error)
{
	struct forking *forking = hold->state;
	halt_release(&hold->halt);
	if (hold_may_blame_death(error) && !forking->is_abandoned &&
	    hold_memory_is_gone(&hold->memory))
		error = error_first(explain_death(hold), error);
	fork_kill(&forking->fork);
	twin_close(&forking->twin);
	unsharing_deinit(&forking->unsharing);
	if (forking->keeper.halt)
		error = close_keeper(hold, error);
	fork_close(&forking->fork);
	memory_close(&hold->pagemap);
	memory_close(&hold->memory);
	stub_close(&forking->stub);
	if (!error)
		preparation_undo(hold);
	halt_close(&hold->halt);
	return error;
}

const struct hold_method FORK_HOLD = {
	.state_size = sizeof(struct forking),
	.check = check,
	.prepare = prepare,
	.capture = capture,
	.poll = poll_child,
	.give_back = give_back,
	.abandon = abandon,
	.close = close_hold,
};
