// The method protect, for ZGC. A fork would share that heap, so the heap is write-protected, and
// only the rest of the JVM is forked.
#include <unistd.h>

#include "base/log.h"
#include "base/phrase.h"
#include "hold/fork/fork.h"
#include "hold/protect/audit.h"
#include "hold/protect/drain.h"
#include "hold/protect/saver.h"
#include "hold/protect/userfault.h"
#include "hotspot/gc/spaces.h"
#include "os/proc/spare.h"
#include "output/spool.h"

#define LEAST_RING (16 * MIB)
#define SPACES_CACHE (256 * KIB)

struct protection {
	struct forking forking; // first, since the method fork takes the state for that
	struct fork twin;
	int heap_file;
	struct ledger ledger;
	struct saver saver;
	struct audit audit;
	struct drain drain;
	struct memory rest; // the fork's
	bool is_saving, is_abandoned;
};

static struct error *open_heap_file(const struct vm *vm, int *ret)
{
	*ret = backing_open(vm->process);
	return *ret >= 0 ? NULL
			 : error_create(EXIT_FAILED, NULL,
					"a short pause under ZGC needs a heap without "
					"-XX:+UseLargePages and -XX:AllocateHeapAt");
}

static struct hold_needs with_least_ring(const struct hold_needs *needs)
{
	struct hold_needs more = *needs;
	more.own_memory += LEAST_RING;
	return more;
}

static struct error *find_obstacle(const struct vm *vm, const struct condition *condition,
				   const struct hold_needs *needs, const char **ret_caveat)
{
	if (!vm->collector->shares_heap)
		return error_create(EXIT_FAILED, NULL, "it is only for ZGC");
	TRY(fork_check_moment(condition, needs));
	TRY(userfault_check(vm->process));
	int heap_file;
	TRY(open_heap_file(vm, &heap_file));
	close(heap_file);
	struct hold_needs with_ring = with_least_ring(needs);
	return fork_check_means(vm, &with_ring, ret_caveat);
}

static struct error *check(const struct vm *vm, const struct condition *condition,
			   const struct hold_needs *needs, const char **ret_caveat)
{
	return hold_refuse(needs, find_obstacle(vm, condition, needs, ret_caveat));
}

// The least ring is taken at once, so that nothing grows at a limit. Beyond that it may fill half
// of the memory that is certain to stay spare, even if the JVM fills its heap.
static struct error *make_ledger(struct hold *hold)
{
	struct protection *protection = hold->state;
	const struct vm *vm = hold->halt.vm;
	struct fork_plan plan;
	struct hold_needs needs = with_least_ring(&hold->needs);
	TRY(plan_draw_up(vm, &needs, &plan));
	uint64_t ours = subtract_or_zero(spare_memory_for_certain(), needs.own_memory),
		 more = min_u64(min_u64(plan.leaves, ours) / 2, vm->heap.capacity);
	hold->needs.own_memory += more;
	TRY(open_heap_file(vm, &protection->heap_file));
	TRY(ledger_init(&protection->ledger, &vm->heap, protection->heap_file, LEAST_RING + more));
	memset(protection->ledger.ring, 0, LEAST_RING);
	return NULL;
}

// A stream that has had a part of a dump cannot be given another.
static struct error *check_output(const struct hold *hold)
{
	if (hold->needs.named || !hold->is_streamed)
		return NULL;
	int file = spool_create_on_disk(-1, 2 * hold->heap_used);
	if (file < 0)
		return error_create(
			EXIT_FAILED, NULL,
			"a short pause under ZGC needs a file as the output, or a disk for TMPDIR");
	close(file);
	return NULL;
}

static struct error *note_heap(struct hold *hold)
{
	struct protection *protection = hold->state;
	const struct vm *vm = hold->halt.vm;
	struct reader reader;
	struct spaces spaces;
	TRY(audit_list_runs(&protection->audit));
	reader_init_sized(&reader, &vm->memory, &vm->entries, hold->halt.cancel, SPACES_CACHE);
	spaces_read(&reader, &vm->heap, &spaces);
	struct error *error = reader_finish(&reader);
	if (!error)
		error = ledger_note_heap(&protection->ledger, &protection->audit.runs,
					 &spaces.used);
	spaces_deinit(&spaces);
	return error;
}

static struct error *start_saver(struct hold *hold)
{
	struct protection *protection = hold->state;
	struct halt *halt = &hold->halt;
	TRY(twin_make(halt->vm, STUB_TO_PROTECT, hold->needs.trusts_filter, &halt->signals_before,
		      halt->cancel, twin_map_lists, &protection->twin));
	protection->audit = (struct audit){ &protection->ledger, &protection->twin.process };
	int faults = -1;
	struct error *error = userfault_open(&protection->twin, &faults);
	if (error && faults >= 0)
		close(faults);
	TRY(error);
	TRY(saver_start(&protection->ledger, faults, &protection->saver));
	error_discard(note_heap(hold)); // the JVM runs; and in the pause it is done again
	TRY(saver_order(&protection->saver, ORDER_PREPARE, halt->cancel));
	log_note("the heap is protected, and %s are for its saved pages",
		 phrase_size(ledger_ring_size(&protection->ledger)).text);
	return NULL;
}

static struct error *tell_of_loss(struct hold *hold)
{
	hold->may_try_again = true;
	return error_create(EXIT_FAILED, "try again, or use --method freeze",
			    "ZGC remapped a part of its heap before that was read");
}

static struct error *begin_saving(struct hold *hold)
{
	struct protection *protection = hold->state;
	const struct ledger *ledger = &protection->ledger;
	TRY(note_heap(hold));
	if (!ledger_has_all_views(ledger))
		return tell_of_loss(hold);
	TRY(saver_order(&protection->saver, ORDER_SAVE, hold->halt.cancel));
	TRY(audit_begin(&protection->audit));
	protection->is_saving = true;
	log_note("the heap's pages are saved from now on");
	return NULL;
}

// Before the pause, since the first writes come in a rush.
static void start_drain(struct hold *hold)
{
	struct protection *protection = hold->state;
	uint64_t disk_reserve = hold->heap_used; // for the output
	if (ledger_ring_size(&protection->ledger) >= hold->halt.vm->heap.capacity ||
	    !hold->may_spill)
		return;
	int file = spool_create_on_disk(hold->spill_directory, disk_reserve);
	if (file >= 0)
		drain_start(&protection->drain, &protection->ledger, file, disk_reserve);
}

static struct error *prepare(struct hold *hold)
{
	struct protection *protection = hold->state;
	protection->heap_file = protection->drain.file = -1;
	protection->forking.before_holding = start_saver;
	protection->forking.before_forking = begin_saving;
	hold->is_costly = true;
	TRY(hold_fail_alone(hold, check_output(hold)));
	TRY(hold_fail_alone(hold, make_ledger(hold)));
	TRY(FORK_HOLD.prepare(hold));
	start_drain(hold);
	return NULL;
}

static ssize_t read_image(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	const struct protection *protection = memory->source;
	const struct heap *heap = protection->ledger.heap;
	size_t done = 0;
	for (size_t part; done < size && address + done - heap->start < heap->size; done += part) {
		uint64_t offset = address + done - heap->start;
		part = min_u64(size - done, Z_GRANULE - offset % Z_GRANULE);
		if (!ledger_read(&protection->ledger, protection->drain.file, offset,
				 (uint8_t *)to + done, part))
			return (ssize_t)done;
	}
	if (done)
		return (ssize_t)done;
	return protection->rest.read(&protection->rest, address, to,
				     address < heap->start ? min_u64(size, heap->start - address)
							   : size);
}

static struct error *capture(struct hold *hold)
{
	struct protection *protection = hold->state;
	TRY(FORK_HOLD.capture(hold));
	protection->saver.news->deadline = protection->forking.keeper.lease.state->end;
	protection->rest = hold->memory;
	hold->memory.read = read_image;
	hold->memory.source = protection;
	hold->polls_are_urgent = true; // the saver should not wait for a CPU behind our workers
	return NULL;
}

static struct error *poll_saver(struct hold *hold)
{
	struct protection *protection = hold->state;
	protection->saver.news->deadline = protection->forking.keeper.lease.state->end;
	TRY(saver_check(&protection->saver));
	TRY(audit_poll(&protection->audit, protection->saver.news->rounds));
	return protection->ledger.head->has_lost ? tell_of_loss(hold) : NULL;
}

static struct error *poll_all(struct hold *hold, uint64_t stalled)
{
	const struct protection *protection = hold->state;
	if (protection->is_abandoned)
		return NULL;
	TRY(FORK_HOLD.poll(hold, stalled));
	struct error *error = poll_saver(hold);
	hold->method_failed |= error != NULL;
	return error;
}

static void give_back(struct hold *hold, uint64_t start, uint64_t end)
{
	struct protection *protection = hold->state;
	const struct heap *heap = protection->ledger.heap;
	FORK_HOLD.give_back(hold, start, end);
	start = subtract_or_zero(start, heap->start);
	end = min_u64(subtract_or_zero(end, heap->start), heap->size);
	if (start < end)
		audit_note_done(&protection->audit, start, end);
}

static void abandon(struct hold *hold)
{
	struct protection *protection = hold->state;
	protection->is_abandoned = true;
	saver_kill(&protection->saver);
	FORK_HOLD.abandon(hold);
}

// Only this proves that all was read right.
static struct error *confirm(struct hold *hold)
{
	struct protection *protection = hold->state;
	TRY(audit_look(&protection->audit));
	TRY(saver_order(&protection->saver, ORDER_CONFIRM, NULL));
	return protection->ledger.head->has_lost ? tell_of_loss(hold) : NULL;
}

static void log_cost(const struct protection *protection)
{
	const struct ledger *ledger = &protection->ledger;
	log_note("%s faults saved %s, of which %s went to disk; they were held up for %s",
		 phrase_count(protection->saver.news->fault_count).text,
		 phrase_size(ledger->head->saved * ledger->chunk_size).text,
		 phrase_size(ledger->head->drained * ledger->chunk_size).text,
		 phrase_duration(protection->saver.news->delay).text);
}

static struct error *close_hold(struct hold *hold, struct error *error)
{
	struct protection *protection = hold->state;
	halt_release(&hold->halt);
	if (protection->is_saving && !protection->is_abandoned &&
	    (!error || hold_may_blame_death(error))) {
		// A heap that has changed looks like many other faults.
		struct error *doubt = confirm(hold);
		hold->method_failed |= doubt != NULL;
		error = error_first(doubt, error);
	}
	if (protection->is_saving)
		log_cost(protection);
	if (!error)
		error_discard(saver_order(&protection->saver, ORDER_RELEASE, NULL));
	saver_close(&protection->saver);
	twin_close(&protection->twin);
	error = FORK_HOLD.close(hold, error);
	drain_close(&protection->drain);
	audit_deinit(&protection->audit);
	ledger_deinit(&protection->ledger);
	if (protection->heap_file >= 0)
		close(protection->heap_file);
	return error;
}

const struct hold_method PROTECT_HOLD = {
	.state_size = sizeof(struct protection),
	.check = check,
	.prepare = prepare,
	.capture = capture,
	.poll = poll_all,
	.give_back = give_back,
	.abandon = abandon,
	.close = close_hold,
};
