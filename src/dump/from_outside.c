#include "dump/from_outside.h"

#include <unistd.h>

#include "base/clock.h"
#include "dump/citations.h"
#include "dump/records.h"
#include "dump/redact_image.h"
#include "snapshot/snapshot.h"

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

static struct error *watch_writing(void *context)
{
	struct reading *reading = context;
	struct error *error = task_poll(reading->task);
	if (!error && reading->snapshot.paused &&
	    output_stall_time(&reading->task->output) > FROZEN_STALL_LIMIT)
		error = error_create(EXIT_TIMEOUT, "write to a local file, or to a faster reader",
				     "the output stalled for %d s while the JVM was frozen",
				     (int)(FROZEN_STALL_LIMIT / SECOND));
	// At once: a worker that is stuck in a write may take long to notice.
	if (error && reading->snapshot.paused)
		snapshot_thaw(&reading->snapshot);
	if (!error)
		give_back_written(reading);
	return error;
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
	task->objects_found = &reading->marks.object_count;
	TRY(image_open(vm, memory, moment, &task->watch, image));
	// Our analyses need no values: they stay off the disk, and zeros compress fast.
	image->redacted = options->redact || !options->path;
	if (image->redacted)
		redact_classes(&image->classes);
	TRY(mark_reachable(image, options->workers, &task->watch, &reading->marks));
	TRY(redact_find_kept_arrays(image, &reading->marks));
	if (options->tracked)
		TRY(citations_locate(image, &reading->marks, options->tracked));
	TRY(records_init(records, image, &reading->marks, options->workers, time));
	VECTOR_FOR_EACH (range, &records->plan.unused)
		snapshot_give_back(&reading->snapshot, range->start, range->end);

	reading->given_back = image->heap->start;
	struct gzip_source source = records_source(records);
	TRY(task_write(task, &source, &reading->watch));
	struct dump_summary *summary = task->summary;
	summary->objects = reading->marks.object_count;
	summary->classes = records->prelude.class_count;
	summary->threads = records->prelude.thread_count;
	summary->approximate_threads = reading->marks.running_threads;
	summary->cut_arrays = records->plan.cut_arrays;
	return records_verify(records, &reading->marks);
}

static void reading_deinit(struct reading *reading)
{
	reading->task->objects_found = NULL;
	records_deinit(&reading->records);
	marks_deinit(&reading->marks);
	image_close(&reading->image);
}

struct error *dump_from_image(struct task *task, const struct vm *vm, struct moment *moment)
{
	struct reading reading = { task, { watch_writing, &reading } };
	struct error *error = write_image(&reading, vm, &vm->memory, moment);
	reading_deinit(&reading);
	return error;
}

struct error *dump_from_outside(struct task *task, const struct vm *vm)
{
	struct reading reading = { task, { watch_writing, &reading } };
	struct snapshot *snapshot = &reading.snapshot;
	struct snapshot_options options = { task->options->method, task_answer_patience(task),
					    HALT_PATIENCE };
	// If memory runs out after all, the kernel should take us and not the JVM.
	process_offer_to_oom_killer(getpid());
	TRY(snapshot_take(vm, &task->summary->strategy, &options, &task->watch, snapshot));

	struct error *error = snapshot_explain(
		snapshot, write_image(&reading, vm, &snapshot->memory, &snapshot->moment));
	snapshot_close(snapshot);
	reading_deinit(&reading);
	task->summary->strategy = snapshot->strategy;
	task->summary->pause += snapshot->pause;
	return error;
}
