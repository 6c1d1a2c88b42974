#include "hold/fork/keeper.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/phrase.h"
#include "hold/ptrace/watchdog.h"
#include "os/proc/access.h"
#include "os/proc/kernel.h"

#define LONGEST_HOLD (170 * MILLISECOND) // letting go takes time too, and 200 ms are promised
#define SHORTEST_RUN (20 * MILLISECOND)
#define CLOSE_LEASE (50 * MILLISECOND) // on the wall clock
#define LOOKS_PER_LEASE 8
#define LONGEST_BLINK (10 * MILLISECOND) // others than the JVM take memory too

struct look {
	uint64_t clock; // the JVM's
	uint64_t spare;
	uint64_t lease; // that this allows
};

static struct error *give_up(const struct look *look)
{
	return error_create(
		EXIT_FAILED, "use --method freeze, which needs no memory",
		"the JVM changed its memory faster than its fork could make room, with %s "
		"left",
		phrase_size(look->spare).text);
}

// The clock comes first: what the JVM takes between the two readings then counts twice, and not
// never.
static struct look take_look(struct keeper *keeper)
{
	struct look look;
	keeper->jvm_is_gone |= !lease_read_clock(&keeper->lease, &look.clock);
	look.spare = gauge_read(&keeper->gauge);
	look.lease = terms_lease(&keeper->terms, look.spare);
	keeper->longest_lease = max_u64(keeper->longest_lease, look.lease);
	return look;
}

struct error *keeper_begin(struct keeper *keeper, struct calls *calls)
{
	TRY(lease_open(calls, keeper->halt->vm->process, &keeper->lease));
	struct look look = take_look(keeper);
	if (keeper->jvm_is_gone)
		return access_exited(keeper->halt->vm->process->pid);
	if (!look.lease)
		return give_up(&look);
	TRY(lease_renew(&keeper->lease, look.clock + look.lease));
	TRY(calls_await(calls));
	kernel_ask_short_turns(calls->child->thread);
	log_note("%s are spare for copies, so the JVM may run for %s of CPU time",
		 phrase_size(look.spare).text, phrase_duration(look.lease).text);
	return lease_confirm(&keeper->lease);
}

bool keeper_is_pressed(const struct keeper *keeper)
{
	return keeper->longest_lease / keeper->terms.cpus < CLOSE_LEASE;
}

static struct error *begin_hold(struct keeper *keeper, const struct look *look)
{
	const struct process *process = keeper->halt->vm->process;
	TRY(tracing_forbid_stops());
	keeper->held_since = clock_now();
	// Twice, since a thread may have started another meanwhile.
	struct error *error = threads_interrupt(process, 0, &keeper->held);
	if (!error)
		error = threads_interrupt(process, 0, &keeper->held);
	log_note("holding the JVM, with %s spare for copies", phrase_size(look->spare).text);
	if (!error || !process_has_exited(process))
		return error;
	error_discard(error);
	keeper->jvm_is_gone = true;
	return NULL;
}

static void note_end_of_hold(struct keeper *keeper)
{
	if (!keeper->held_since)
		return;
	keeper->resumed_at = clock_now();
	pauses_add(keeper->halt->pauses, keeper->resumed_at - keeper->held_since);
	keeper->held_since = 0;
	log_note("the JVM runs again");
}

static void end_hold(struct keeper *keeper)
{
	if (threads_try_release(&keeper->held))
		tracing_allow_stops(&keeper->halt->signals_before);
	note_end_of_hold(keeper);
}

// A long lease is not used to its end, so that it outlasts a late poll. But right after a hold the
// JVM may go further, or it would hardly run.
static uint64_t choose_warning(const struct keeper *keeper)
{
	bool has_just_resumed = clock_now() - keeper->resumed_at < SHORTEST_RUN;
	return max_u64(keeper->terms.warning, has_just_resumed ? 0 : keeper->longest_lease / 3);
}

// `left` is the lesser of the lease that the JVM has and the one that it should have.
static struct error *steer(struct keeper *keeper, const struct look *look, uint64_t left)
{
	uint64_t relief = keeper->terms.relief;
	if (!keeper->held_since)
		return left < choose_warning(keeper) ? begin_hold(keeper, look) : NULL;
	bool is_overdue = clock_now() - keeper->held_since >= LONGEST_HOLD;
	if (is_overdue && left < relief)
		return give_up(look);
	if (is_overdue || left >= max_u64(relief, keeper->longest_lease / 2))
		end_hold(keeper);
	return NULL;
}

static enum urgency judge_urgency(const struct keeper *keeper, const struct look *look)
{
	if (keeper->held_since)
		return SPILL_AT_ONCE;
	bool is_short = look->lease < 2 * keeper->terms.relief;
	return is_short || look->lease < keeper->longest_lease / 4 * 3 ? SPILL_AT_LEISURE
								       : SPILL_NOT;
}

// Each renewal costs time. And since the clock moves in ticks, an end that is a little earlier than
// the last says nothing.
static bool is_worth_renewing(const struct keeper *keeper, const struct look *look)
{
	uint64_t end = look->clock + look->lease, last = keeper->lease.end;
	return end > last ? end - last > look->lease / LOOKS_PER_LEASE
			  : last - end > keeper->terms.warning;
}

static struct error *look_and_act(struct keeper *keeper, bool may_renew)
{
	struct look look = take_look(keeper);
	// Its cgroup may go with it.
	if (!look.lease && process_has_exited(keeper->halt->vm->process))
		keeper->jvm_is_gone = true;
	if (keeper->jvm_is_gone)
		return NULL;
	if (!look.lease)
		return give_up(&look);
	if (may_renew && is_worth_renewing(keeper, &look))
		TRY(lease_renew(&keeper->lease, look.clock + look.lease));
	keeper->spill.urgency = judge_urgency(keeper, &look);
	uint64_t left = min_u64(look.lease, subtract_or_zero(keeper->lease.end, look.clock));
	uint64_t slack = subtract_or_zero(left, keeper->terms.relief) / keeper->terms.cpus;
	keeper->next_look = clock_now() + min_u64(slack / LOOKS_PER_LEASE, LONGEST_BLINK);
	return steer(keeper, &look, left);
}

struct error *keeper_poll(struct keeper *keeper)
{
	struct calls *calls = keeper->lease.calls;
	watchdog_feed();
	if (keeper->held_since ? keeper->jvm_is_gone : keeper->held.count > 0)
		end_hold(keeper);
	bool is_idle = calls_are_idle(calls, 0);
	if (calls->child->stop == STOP_GONE)
		return access_exited(calls->child->thread);
	if (is_idle)
		TRY(lease_confirm(&keeper->lease));
	if (!keeper->jvm_is_gone && clock_now() >= keeper->next_look)
		TRY(look_and_act(keeper, is_idle));
	return calls->is_busy ? NULL : calls_begin(calls, NULL);
}

void keeper_release(struct keeper *keeper)
{
	threads_release(&keeper->held, &(struct tracee){ 0 });
	tracing_allow_stops(&keeper->halt->signals_before);
	note_end_of_hold(keeper);
}
