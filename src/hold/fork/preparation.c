#include "hold/fork/preparation.h"

#include "base/log.h"
#include "base/phrase.h"
#include "hold/fork/huge_pages.h"
#include "os/proc/kernel.h"

static struct error *make_twin(struct hold *hold)
{
	struct forking *forking = hold->state;
	struct halt *halt = &hold->halt;
	return twin_make(halt->vm, STUB_TO_TWIN, hold->needs.trusts_filter, &halt->signals_before,
			 halt->cancel, twin_map_lists, &forking->twin);
}

static struct error *split_huge_pages(struct hold *hold)
{
	struct forking *forking = hold->state;
	const struct process *jvm = hold->halt.vm->process;
	uint64_t before = huge_pages_size(jvm);
	TRY(make_twin(hold));
	TRY(huge_pages_split(jvm, &forking->twin, hold->halt.cancel));
	uint64_t left = huge_pages_size(jvm);
	forking->split_size = before == UNKNOWN_SIZE ? 0 : subtract_or_zero(before, left);
	log_note("split the JVM's huge pages, but for %s", phrase_size(left).text);
	if (!huge_pages_go_on_copying() || left <= LEAST_SPARE / 2)
		return NULL;
	return error_create(
		EXIT_FAILED, NULL,
		"%s of the JVM's huge pages cannot be split, and this kernel would go on "
		"copying them after a fork",
		phrase_size(left).text);
}

static struct error *arm_fuses(struct hold *hold)
{
	struct forking *forking = hold->state;
	struct keeper *keeper = &forking->keeper;
	struct error *error = fuses_arm(hold->halt.vm, hold->needs.trusts_filter,
					keeper->plan.fuse_size, hold->halt.cancel, &keeper->fuses);
	if (!error) {
		log_note("armed two fuses that look as large as %s",
			 phrase_size(keeper->plan.fuse_size).text);
		kernel_ask_short_turns(0);
	}
	if (keeper->plan.needs_fuses)
		return error;
	error_discard(error);
	return NULL;
}

struct error *preparation_guard(struct hold *hold)
{
	struct forking *forking = hold->state;
	const struct vm *vm = hold->halt.vm;
	struct keeper *keeper = &forking->keeper;
	// The plan again, since we may have waited for our turn or for a reader.
	TRY(plan_draw_up(vm, &hold->needs, &keeper->plan));
	hold->is_budgeted = keeper->plan.is_budgeted;
	hold->is_costly |= hold->is_budgeted;
	keeper->halt = &hold->halt;
	gauge_open(vm->process, hold->needs.own_memory, &keeper->gauge);
	gauge_read(&keeper->gauge);
	if (keeper->plan.fuse_size)
		TRY(arm_fuses(hold));
	return keeper->plan.splits_huge_pages ? split_huge_pages(hold) : NULL;
}

struct error *preparation_await_moment(struct hold *hold)
{
	struct forking *forking = hold->state;
	const struct condition *condition = hold->halt.condition;
	if (hold->needs.event.happened || hold->needs.must_stop_growth || condition->in_hook ||
	    !unsharing_is_worthwhile(hold->halt.vm, hold->heap_used, &forking->unsharing))
		return NULL;
	kernel_ask_short_turns(0);
	if (!forking->twin.is_open && kernel_is_at_least(5, 14))
		error_discard(make_twin(hold));
	return unsharing_await_collection(&forking->unsharing, hold->halt.cancel);
}

void preparation_undo(struct hold *hold)
{
	struct forking *forking = hold->state;
	const struct vm *vm = hold->halt.vm;
	if (!forking->split_size || hold->needs.event.happened || !huge_pages_can_be_joined(vm))
		return;
	struct error *error = make_twin(hold);
	if (!error)
		error = huge_pages_join(vm, forking->split_size, &forking->twin, hold->halt.cancel);
	error_discard(error);
	twin_close(&forking->twin);
	log_note("joined the JVM's pages again, into %s of huge ones",
		 phrase_size(huge_pages_size(vm->process)).text);
}
