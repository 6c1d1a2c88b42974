#include "dump/from_outside.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "dump/redact/redact_image.h"
#include "dump/write/allocation_traces.h"
#include "dump/write/records.h"
#include "dump/write/staging.h"
#include "hold/halt/halt.h"

#define HALT_PATIENCE (120 * SECOND)
#define FROZEN_STALL_LIMIT (10 * SECOND)
#define GIVE_BACK_STEP (32 * MIB)

struct reading {
	struct task *task;
	struct watch watch;
	struct snapshot snapshot;
	struct image image;
	struct marks marks;
	struct records records;
	struct staging staging;
	uint64_t given_back; // the heap below this address
};

static void give_back_written(struct reading *reading)
{
	const struct plan *plan = &reading->records.plan;
	uint64_t next = reading->task->written.jobs_written;
	if (next >= plan->jobs.count)
		return;
	uint64_t end = align_down(plan->jobs.items[next].needed_from, BLOCK_SIZE);
	if (end < reading->given_back + GIVE_BACK_STEP)
		return;
	snapshot_give_back(&reading->snapshot, reading->given_back, end);
	reading->given_back = end;
}

static struct error *watch_reading(void *context)
{
	struct reading *reading = context;
	struct error *error =
		error_first(snapshot_poll(&reading->snapshot), task_poll(reading->task));
	if (!error && reading->snapshot.paused &&
	    max_u64(output_stall_time(&reading->task->output),
		    staging_stall_time(&reading->staging)) > FROZEN_STALL_LIMIT)
		error = error_create(EXIT_TIMEOUT, "write to a local file, or to a faster reader",
				     "the output stalled for %d s while the JVM was frozen",
				     (int)(FROZEN_STALL_LIMIT / SECOND));
	// At once: a worker that is stuck in a write may take long to notice.
	if (error && reading->snapshot.paused)
		snapshot_thaw(&reading->snapshot);
	if (!reading->snapshot.paused)
		task_offer_turn(reading->task);
	if (!error)
		give_back_written(reading);
	return error;
}

// Copies the live objects to disk and lets the JVM go, if that is worthwhile and there is room.
static struct error *stage_if_frozen(struct reading *reading)
{
	struct task *task = reading->task;
	struct staging *staging = &reading->staging;
	const struct strategy *strategy = &reading->snapshot.strategy;
	bool would_run = reading->snapshot.paused && !strategy->in_hook && !strategy->stopped;
	// Whoever asks for a stream may have no disk to spare.
	if (!would_run || !output_is_file(&task->output))
		return NULL;
	if (!staging_init(staging, records_staging_source(&reading->records),
			  task->output.directory, reading->records.plan.size,
			  task->budget.workers)) {
		staging_deinit(staging);
		return NULL;
	}
	task->stage = STAGE_STAGING;
	log_note("copying the live objects to disk, to let the JVM go sooner");
	struct error *error = staging_fill(staging, &reading->watch);
	if (!error) {
		snapshot_thaw(&reading->snapshot);
		reading->records.staged = staging;
		return NULL;
	}
	if (error->status != EXIT_OUTPUT || !reading->snapshot.paused)
		return error;
	// The dump alone may still fit.
	error_discard(error);
	staging_deinit(staging);
	return NULL;
}

static struct error *write_image(struct reading *reading, const struct vm *vm,
				 const struct memory *memory, struct moment *moment)
{
	struct task *task = reading->task;
	const struct dump_options *options = task->options;
	struct image *image = &reading->image;
	struct records *records = &reading->records;
	uint64_t time = clock_read(CLOCK_REALTIME) / MILLISECOND;
	moment->failed_stack_address = task->summary->event.stack_address;
	task->stage = STAGE_MARKING;
	task->found = &reading->marks.found;
	TRY(image_open(vm, memory, moment, &task->budget, &reading->watch, image));
	// Our analyses need no values: they stay off the disk, and zeros compress fast.
	image->redacted = options->redact || !options->path;
	if (image->redacted)
		redact_classes(&image->classes);
	TRY(mark_reachable(image, &reading->watch, &reading->marks));
	TRY(watch_poll(&reading->watch));
	log_note("marked %" PRIu64 " objects", (uint64_t)reading->marks.found.objects);
	TRY(redact_find_kept_arrays(image, &reading->marks));
	if (options->tracked)
		TRY(citations_locate(image, &reading->marks, options->tracked));
	TRY(records_init(records, image, &reading->marks, task->budget.workers, time));
	VECTOR_FOR_EACH (range, &records->plan.unused)
		snapshot_give_back(&reading->snapshot, range->start, range->end);

	reading->given_back = image->heap->start;
	TRY(stage_if_frozen(reading));
	struct gzip_source source = records_source(records);
	TRY(task_write(task, &source, &reading->watch));
	struct dump_summary *summary = task->summary;
	summary->objects = reading->marks.found.objects;
	summary->classes = records->prelude.class_count;
	summary->threads = records->prelude.thread_count;
	summary->approximate_threads = reading->marks.running_threads;
	summary->cut_arrays = records->plan.cut_arrays;
	return records_verify(records, &reading->marks);
}

static void reading_deinit(struct reading *reading)
{
	reading->task->found = NULL;
	staging_deinit(&reading->staging);
	records_deinit(&reading->records);
	marks_deinit(&reading->marks);
	image_close(&reading->image);
}

struct error *dump_from_image(struct task *task, const struct vm *vm, struct moment *moment)
{
	struct reading reading = { task, { watch_reading, &reading } };
	struct error *error = write_image(&reading, vm, &vm->memory, moment);
	reading_deinit(&reading);
	return error;
}

static struct error *dump_from_snapshot(struct task *task, const struct vm *vm, bool *ret_lost_fork)
{
	struct reading reading = { task, { watch_reading, &reading } };
	struct snapshot *snapshot = &reading.snapshot;
	struct snapshot_options options = { task->options->method, task_answer_patience(task),
					    HALT_PATIENCE };
	TRY(task_take_turn(task, vm->process));
	TRY(snapshot_take(vm, &task->summary->strategy, &options, &task->watch, snapshot));

	struct error *error = snapshot_explain(
		snapshot, write_image(&reading, vm, &snapshot->memory, &snapshot->moment));
	*ret_lost_fork = snapshot->lost_fork;
	snapshot_close(snapshot);
	reading_deinit(&reading);
	task->summary->strategy = snapshot->strategy;
	task->summary->pause += snapshot->pause;
	return error;
}

struct error *dump_from_outside(struct task *task, const struct vm *vm)
{
	bool lost_fork = false;
	struct error *error = dump_from_snapshot(task, vm, &lost_fork);
	if (!lost_fork || task->options->method != METHOD_AUTO || !task_rewind_output(task))
		return error;
	TRY(strategy_avoid_fork(&task->summary->strategy, METHOD_AUTO, error));
	return dump_from_snapshot(task, vm, &lost_fork);
}
