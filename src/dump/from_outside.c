#include "dump/from_outside.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "base/workers.h"
#include "dump/facts.h"
#include "dump/mark/marking.h"
#include "dump/redact/redact_image.h"
#include "dump/write/allocation_traces.h"
#include "dump/write/records.h"
#include "dump/write/staging.h"
#include "hotspot/gc/spaces.h"
#include "output/spool.h"

#define GIVE_BACK_STEP (4 * MIB)
#define SHORTEST_FREE_RUN MIB
#define DIRTY_WITHIN_BUDGET (4 * MIB)
#define TASK_INTERVAL (25 * MILLISECOND)
#define SPACES_CACHE (256 * KIB)

struct reading {
	struct task *task;
	struct cancel cancel;
	const struct hold_method *method;
	struct hold hold;
	struct image image;
	struct native native;
	struct marks marks;
	struct records records;
	struct staging staging;
	struct output spool; // for a stream, if `is_spooled`
	bool is_spooled;
	struct error *abandoned_for; // a worker may fail of that sooner than it hears of this
	uint64_t time, next_task_poll;
	uint64_t given_back; // the heap below this address
};

static void give_back(struct reading *reading, uint64_t start, uint64_t end)
{
	while (reading->method->give_back && start < end) {
		struct address_range kept = moves_next_needed(&reading->image.moves,
							      (struct address_range){ start, end });
		if (start < kept.start)
			reading->method->give_back(&reading->hold, start, kept.start);
		start = kept.end;
	}
}

// The JVM allocates there next, and copies no page that the fork has let go of.
static void give_back_free(struct reading *reading, const struct vm *vm)
{
	struct reader reader;
	struct spaces spaces;
	reader_init_sized(&reader, &reading->hold.memory, &vm->entries, NULL, SPACES_CACHE);
	spaces_read(&reader, &vm->heap, &spaces);
	uint64_t start = vm->heap.start;
	for (size_t i = 0; i <= spaces.used.count && !reader.error; i++) {
		bool is_last = i == spaces.used.count;
		uint64_t end = align_down(is_last ? vm->heap.start + vm->heap.size
						  : spaces.used.items[i].start,
					  BLOCK_SIZE);
		if (end >= start + SHORTEST_FREE_RUN)
			give_back(reading, start, end);
		if (!is_last)
			start = align_up(spaces.used.items[i].end, BLOCK_SIZE);
	}
	spaces_deinit(&spaces);
	error_discard(reader_finish(&reader));
}

// From here on, only marked objects are read.
static void give_back_unmarked(struct reading *reading, const struct heap *heap)
{
	VECTOR_FOR_EACH (range, &reading->records.job_list.unused)
		give_back(reading, range->start, range->end);
	reading->given_back = heap->start;
	if (reading->image.moves.forwardings.count)
		return; // they are outside the heap, and the writing needs them too
	give_back(reading, 0, heap->start);
	give_back(reading, heap->start + heap->size, UINT64_MAX);
}

static void give_back_written(struct reading *reading)
{
	const struct job_list *job_list = &reading->records.job_list;
	uint64_t next = reading->task->written.jobs_written;
	if (next >= job_list->jobs.count)
		return;
	uint64_t end = align_down(job_list->jobs.items[next].needed_from, BLOCK_SIZE);
	if (end < reading->given_back + GIVE_BACK_STEP)
		return;
	give_back(reading, reading->given_back, end);
	reading->given_back = end;
}

static struct error *poll_reading(void *context)
{
	struct reading *reading = context;
	uint64_t stalled = max_u64(output_stall_time(&reading->task->output),
				   staging_stall_time(&reading->staging));
	struct error *error =
		reading->method->poll ? reading->method->poll(&reading->hold, stalled) : NULL;
	// Time spent here would make the next urgent poll late.
	if (!error && clock_now() >= reading->next_task_poll) {
		reading->next_task_poll =
			reading->cancel.interval ? clock_now() + TASK_INTERVAL : 0;
		error = task_poll(reading->task);
	}
	// At once: a worker that is stuck in a write may take long to notice.
	if (error && !reading->abandoned_for)
		reading->abandoned_for = error_copy(error);
	if (error && reading->method->abandon)
		reading->method->abandon(&reading->hold);
	// A budget may have to hold the JVM again, and a heap cannot be protected twice.
	if (!reading->hold.halt.paused && !reading->hold.is_costly)
		task_offer_turn(reading->task);
	if (!error && reading->task->stage == STAGE_WRITING)
		give_back_written(reading);
	return error;
}

// Copies the live objects to disk and lets the JVM go, if that is worthwhile and there is room.
static struct error *stage_if_frozen(struct reading *reading)
{
	struct task *task = reading->task;
	struct staging *staging = &reading->staging;
	if (!halt_delays_application(&reading->hold.halt) || reading->hold.needs.must_stop_growth)
		return NULL;
	if (!staging_init(staging, records_staging_source(&reading->records),
			  task->output.directory, reading->records.job_list.size,
			  task->footprint.workers)) {
		staging_deinit(staging);
		return NULL;
	}
	task->stage = STAGE_STAGING;
	log_note("copying the live objects to disk, to let the JVM go sooner");
	// A stream's reader could be slower still.
	bool may_yield = task->options->level && output_is_file(&task->output);
	struct error *error = staging_fill(staging, may_yield, &reading->cancel);
	if (!error) {
		halt_release(&reading->hold.halt);
		reading->records.staged = staging;
		return NULL;
	}
	if (error->status != EXIT_OUTPUT || !reading->hold.halt.paused)
		return error;
	// The dump alone may still fit, or be quicker.
	error_discard(error);
	staging_deinit(staging);
	return NULL;
}

// A costly hold must not wait for a stream's reader, and may have to start over.
static struct output *choose_output(struct reading *reading)
{
	struct output *output = &reading->task->output;
	if (!reading->hold.is_costly)
		return output;
	if (reading->hold.is_budgeted)
		output_limit_dirty(output, DIRTY_WITHIN_BUDGET);
	int file = output_is_file(output)
			   ? -1
			   : spool_create_on_disk(-1, 2 * reading->records.job_list.size);
	if (file < 0)
		return output;
	struct error *error = output_open_spool(file, &reading->spool);
	close(file);
	reading->is_spooled = !error;
	error_discard(error);
	if (!reading->is_spooled)
		return output;
	if (reading->hold.is_budgeted)
		output_limit_dirty(&reading->spool, DIRTY_WITHIN_BUDGET);
	return &reading->spool;
}

// Our analyses need no values: they stay off the disk, and zeros compress fast.
static bool is_redacted(const struct dump_options *options)
{
	return options->redact || (!options->path && !options->spool_has_values);
}

static struct error *begin_account(struct reading *reading, const struct cancel *cancel)
{
	const struct hold *hold = &reading->hold;
	struct task *task = reading->task;
	return native_begin(
		(struct native_request){ .vm = hold->halt.vm,
					 .image = &hold->memory,
					 .process = hold->process,
					 .private_size = hold->private_size,
					 .pagemap = &hold->pagemap,
					 .cancel = cancel,
					 .account = &task->account,
					 .heap_used = hold->heap_used,
					 .memory = task->footprint.for_owners,
					 .must_hurry = hold->is_budgeted || hold->halt.paused,
					 .needs_owners = task->facts.failed &&
							 task->facts.kind == OOM_DIRECT },
		&reading->native);
}

static struct error *find_objects(struct reading *reading, const struct cancel *cancel)
{
	const struct vm *vm = reading->hold.halt.vm;
	struct task *task = reading->task;
	struct image *image = &reading->image;
	TRY(begin_account(reading, cancel));
	if (reading->hold.is_budgeted)
		give_back_free(reading, vm);
	TRY(image_open(vm, &reading->hold.memory, &reading->hold.halt.moment, &task->footprint,
		       cancel, image));
	TRY(moves_copy_forwardings(&image->moves, image->memory, task->footprint.for_forwardings,
				   cancel));
	image->facts = task->facts;
	image->error_is_thrown = task->summary->event.is_thrown;
	image->facts.figures[DIRECT_USED] = facts_direct_memory(image);
	image->native = &reading->native;
	TRY(native_split(image->native, &image->classes));
	image->redacted = is_redacted(task->options);
	if (image->redacted)
		redact_classes(&image->classes);
	TRY(mark_reachable(image, cancel, &reading->marks));
	TRY(cancel_poll(cancel));
	log_note("marked %" PRIu64 " objects", (uint64_t)reading->marks.found.objects);
	TRY(native_find_owners(image->native));
	TRY(redact_find_kept_arrays(image, &reading->marks));
	if (task->options->tracked)
		TRY(allocation_traces_locate(image, &reading->marks, task->options->tracked));
	TRY(records_init(&reading->records, image, &reading->marks, task->footprint.workers,
			 reading->time));
	native_deinit(image->native);
	give_back_unmarked(reading, image->heap);
	return NULL;
}

// On a thread of its own, since some of its steps are too long between two polls of the hold.
static struct error *find_objects_as_worker(void *context, unsigned worker,
					    const struct cancel *cancel)
{
	(void)worker;
	struct reading *reading = context;
	struct error *error = find_objects(reading, cancel);
	reading->image.reader.cancel = NULL;
	return error;
}

static struct error *write_image(struct reading *reading)
{
	struct task *task = reading->task;
	struct records *records = &reading->records;
	reading->time = clock_read(CLOCK_REALTIME) / MILLISECOND;
	reading->cancel.interval = reading->hold.poll_interval;
	reading->cancel.is_urgent = reading->hold.polls_are_urgent;
	reading->hold.halt.moment.failed_stack_address = task->summary->event.stack_address;
	task->stage = STAGE_MARKING;
	task->found = &reading->marks.found;
	TRY(workers_run(1, find_objects_as_worker, reading, &reading->cancel));
	TRY(stage_if_frozen(reading));
	struct gzip_source source = records_source(records);
	struct error *error = task_write(task, &source, choose_output(reading), &reading->cancel);
	// The stream has had nothing yet, and another method may do without that disk.
	reading->hold.method_failed |= error && error->status == EXIT_OUTPUT && reading->is_spooled;
	TRY(error);
	struct dump_summary *summary = task->summary;
	if (summary->event.happened) {
		summary->event.kind = reading->image.facts.kind;
		TEXT_COPY(summary->event.message, reading->image.facts.message);
	}
	summary->objects = reading->marks.found.objects;
	summary->classes = records->prelude.class_count;
	summary->threads = records->prelude.thread_count;
	summary->approximate_threads = reading->marks.running_threads;
	summary->cut_arrays = records->job_list.cut_arrays;
	return records_verify(records, &reading->marks);
}

static void reading_deinit(struct reading *reading)
{
	reading->task->found = NULL;
	staging_deinit(&reading->staging);
	records_deinit(&reading->records);
	marks_deinit(&reading->marks);
	native_deinit(&reading->native);
	image_close(&reading->image);
}

// Takes `error`, which may be NULL.
static struct error *forward_spool(struct reading *reading, struct error *error)
{
	struct task *task = reading->task;
	if (!reading->is_spooled)
		return error;
	if (!error) {
		task_offer_turn(task);
		error = spool_forward(reading->spool.file, &task->output, &task->cancel);
	}
	output_close(&reading->spool);
	return error;
}

struct error *dump_from_outside(struct task *task, const struct vm *vm,
				const struct hold_method *method, const struct hold_needs *needs,
				enum outlook *ret)
{
	struct reading reading = {
		.task = task,
		.cancel = { .poll = poll_reading, .context = &reading },
		.method = method,
		.hold = { .needs = *needs,
			  .is_streamed = !output_is_file(&task->output),
			  .may_spill = !is_redacted(task->options),
			  .spill_directory = task->output.directory,
			  .heap_used = task->footprint.extent.heap_used,
			  .halt = { .vm = vm,
				    .condition = &task->summary->decision.condition,
				    .answer_patience = task_answer_patience(task),
				    .cancel = &task->cancel,
				    .pauses = &task->summary->pauses } },
	};
	struct hold *hold = &reading.hold;
	hold->state = calloc(1, method->state_size + 1);
	*ret = NOTHING_HELPS;
	if (!hold->state)
		return error_out_of_memory();
	struct error *error = method->prepare(hold);
	if (!error)
		error = method->capture(hold);
	if (!error)
		error = write_image(&reading);
	error = method->close(hold, error_first(reading.abandoned_for, error));
	reading_deinit(&reading);
	free(hold->state);
	task->summary->forked_in_budget |= hold->forked_in_budget;
	task->summary->extra_memory = max_u64(task->summary->extra_memory, hold->extra_memory);
	error = forward_spool(&reading, error);
	*ret = !hold->method_failed  ? NOTHING_HELPS
	       : hold->may_try_again ? ANOTHER_TRY_MAY_HELP
				     : ANOTHER_METHOD_MAY_HELP;
	return error;
}
