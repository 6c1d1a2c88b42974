#include "hold/halt/halt.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "hold/arch/inject.h"
#include "hold/halt/catch.h"
#include "hold/halt/listener.h"
#include "os/attach/attach.h"
#include "os/proc/access.h"

#define SETTLING_ROUND (100 * MILLISECOND)

struct attempt {
	struct snapshot *snapshot;
	const struct vm *vm;
	const struct snapshot_options *options;
	const struct watch *watch;
	struct stub stub;
};

static uint64_t halt_deadline(const struct attempt *attempt)
{
	return clock_now() + attempt->options->halt_patience;
}

static bool will_ask(const struct attempt *attempt)
{
	const struct strategy *strategy = &attempt->snapshot->strategy;
	return !*strategy->halted && !strategy->in_hook;
}

// When the JVM did not answer, we halt it without its help. Takes `silence`, which may be NULL.
static struct error *go_on_unanswered(struct attempt *attempt, struct error *silence)
{
	if (!silence)
		return NULL;
	struct error *error = watch_poll(attempt->watch);
	if (!error && process_has_exited(attempt->vm->process))
		error = access_exited(attempt->vm->process->pid);
	TEXT_COPY(attempt->snapshot->strategy.halted, silence->cause);
	error_discard(silence);
	return error;
}

static struct error *seize_vm_thread(struct attempt *attempt)
{
	const struct vm *vm = attempt->vm;
	return tracee_hold(vm->process, vm->vm_thread, halt_deadline(attempt), attempt->watch,
			   &attempt->snapshot->vm_thread);
}

static struct error *freeze_others(struct attempt *attempt)
{
	return freeze_threads(attempt->vm->process, attempt->vm->vm_thread,
			      &attempt->snapshot->frozen, attempt->watch);
}

// A JVM that was stopped inside a collection must finish it. Its Java threads are at the
// safepoint meanwhile, and the kernel stops each thread again when we let go.
static struct error *settle_stopped(struct attempt *attempt, struct catch *catch)
{
	catch->paused_since = clock_now();
	TRY(freeze_others(attempt));
	TRY(phase_read(&catch->probe, true, &catch->phase));
	if (catch->phase != PHASE_UNSETTLED)
		return NULL;
	catch->vm_thread->overrides_stop = true;
	// In rounds, since a thread may stop again, and the collector may start new ones.
	for (uint64_t deadline = halt_deadline(attempt);;) {
		VECTOR_FOR_EACH (thread, &attempt->snapshot->frozen)
			tracee_continue(thread);
		struct error *error = catch_settled(catch, clock_now() + SETTLING_ROUND);
		VECTOR_FOR_EACH (thread, &attempt->snapshot->frozen)
			tracee_interrupt(thread);
		if (!error || error->status != EXIT_TIMEOUT || clock_now() > deadline)
			return error;
		error_discard(error);
		TRY(watch_poll(attempt->watch));
		TRY(freeze_others(attempt));
	}
}

static struct error *record_registers(struct snapshot *snapshot)
{
	snapshot->moment.threads.count = 0;
	VECTOR_FOR_EACH (thread, &snapshot->frozen) {
		struct thread_registers registers;
		if (thread->stop != STOP_GONE && inject_read_registers(thread->thread, &registers))
			TRY(VECTOR_PUSH(&snapshot->moment.threads, registers));
	}
	return NULL;
}

// Afterwards no Java thread runs, and no collection is half done.
static struct error *halt(struct attempt *attempt)
{
	struct snapshot *snapshot = attempt->snapshot;
	struct catch catch = { attempt->vm, &snapshot->vm_thread, attempt->watch,
			       &snapshot->readers, .probe = phase_probe_start(attempt->vm) };
	if (will_ask(attempt))
		TRY(go_on_unanswered(
			attempt,
			catch_safepoint(&catch, clock_now() + attempt->options->answer_patience)));
	if (snapshot->strategy.stopped)
		TRY(settle_stopped(attempt, &catch));
	else if (!will_ask(attempt))
		TRY(catch_settled(&catch, halt_deadline(attempt)));
	snapshot->paused = true;
	snapshot->paused_since = catch.paused_since;
	snapshot->probe = catch.probe;
	// Without .symtab, a safepoint that began before we came shows only by its hook.
	snapshot->moment.outside_safepoint =
		catch.phase != PHASE_STILL &&
		!(snapshot->strategy.in_hook && vm_read_hook(attempt->vm).happened);
	log_note("holding the JVM %s a safepoint",
		 snapshot->moment.outside_safepoint ? "outside" : "at");
	if (!snapshot->moment.outside_safepoint) {
		snapshot->strategy.halted[0] = 0;
		return NULL;
	}
	if (!*snapshot->strategy.halted)
		TEXT_COPY(snapshot->strategy.halted, "it left its OutOfMemoryError hook");
	TRY(freeze_others(attempt));
	return record_registers(snapshot);
}

static struct error *avoid_fork(struct attempt *attempt, struct error *obstacle)
{
	return strategy_avoid_fork(&attempt->snapshot->strategy, attempt->options->asked, obstacle);
}

static struct error *fork_halted(struct attempt *attempt)
{
	struct snapshot *snapshot = attempt->snapshot;
	struct error *error = fork_jvm(&snapshot->vm_thread, &attempt->stub, &snapshot->fork);
	snapshot_thaw(snapshot);
	if (!error)
		error = fork_settle(&snapshot->fork, &snapshot->memory);
	if (error)
		fork_discard(&snapshot->fork);
	return error;
}

static struct error *hold_still(struct attempt *attempt)
{
	struct snapshot *snapshot = attempt->snapshot;
	const struct vm *vm = attempt->vm;
	if (will_ask(attempt))
		TRY(go_on_unanswered(attempt,
				     listener_start(vm, TRUST_NOTHING,
						    clock_now() + attempt->options->answer_patience,
						    attempt->watch)));
	TRY(seize_vm_thread(attempt));
	if (snapshot->strategy.method == METHOD_FORK)
		TRY(avoid_fork(attempt, stub_install(vm, STUB_TO_FORK, &attempt->stub)));
	TRY(halt(attempt));
	if (snapshot->strategy.method == METHOD_FORK) {
		TRY(avoid_fork(attempt, fork_halted(attempt)));
		if (snapshot->strategy.method == METHOD_FORK)
			return NULL;
		TRY(seize_vm_thread(attempt));
		TRY(halt(attempt));
	}
	TRY(freeze_others(attempt));
	return memory_open(vm->process, &snapshot->memory);
}

struct error *snapshot_take(const struct vm *vm, const struct strategy *strategy,
			    const struct snapshot_options *options, const struct watch *watch,
			    struct snapshot *ret)
{
	*ret = (struct snapshot){ .vm = vm, .strategy = *strategy };
	tracing_begin(&ret->signals_before);
	struct attempt attempt = { ret, vm, options, watch };
	struct error *error = hold_still(&attempt);
	stub_close(&attempt.stub);
	if (!error)
		return NULL;
	snapshot_close(ret);
	return snapshot_explain(ret, error);
}

void snapshot_give_back(struct snapshot *snapshot, uint64_t start, uint64_t end)
{
	if (snapshot->strategy.method == METHOD_FORK && start < end)
		fork_unmap(&snapshot->fork, start, end - start);
}

void snapshot_thaw(struct snapshot *snapshot)
{
	freeze_release(&snapshot->frozen, &snapshot->vm_thread);
	tracing_allow_stops(&snapshot->signals_before);
	if (!snapshot->paused)
		return;
	if (!snapshot->strategy.in_hook && !snapshot->strategy.stopped)
		catch_await_resumption(&snapshot->probe);
	snapshot->pause += clock_now() - snapshot->paused_since;
	snapshot->paused = false;
	log_note("the JVM runs again");
}

struct error *snapshot_poll(struct snapshot *snapshot)
{
	// A container cannot end until we have reaped the fork. The next read tells of its death.
	tracee_has_died(&snapshot->fork.child);
	return snapshot->paused && tracee_has_died(&snapshot->vm_thread)
		       ? access_exited(snapshot->vm->process->pid)
		       : NULL;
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
	else
		snapshot->lost_fork = !image_lives && image->read;
	if (snapshot->lost_fork)
		better = error_create(EXIT_FAILED, "use --method freeze, which needs no memory",
				      "the fork of JVM %d was killed, perhaps for lack of memory",
				      snapshot->vm->process->pid);
	return error_first(better, error);
}

void snapshot_close(struct snapshot *snapshot)
{
	snapshot_thaw(snapshot);
	fork_discard(&snapshot->fork);
	VECTOR_FOR_EACH (reader, &snapshot->readers)
		attach_reap(*reader);
	VECTOR_FREE(&snapshot->readers);
	memory_close(&snapshot->memory);
	VECTOR_FREE(&snapshot->moment.threads);
	tracing_end(&snapshot->signals_before);
}
