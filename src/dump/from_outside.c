#include "dump/from_outside.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "dump/mark/marking.h"
#include "dump/redact/redact_image.h"
#include "dump/write/allocation_traces.h"
#include "dump/write/records.h"
#include "dump/write/staging.h"

#define GIVE_BACK_STEP (32 * MIB)

struct reading {
	struct task *task;
	struct cancel cancel;
	const struct hold_method *method;
	struct hold hold;
	struct image image;
	struct marks marks;
	struct records records;
	struct staging staging;
	uint64_t given_back; // the heap below this address
};

static void give_back(struct reading *reading, uint64_t start, uint64_t end)
{
	if (reading->method->give_back && start < end)
		reading->method->give_back(&reading->hold, start, end);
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
	if (!error)
		error = task_poll(reading->task);
	// At once: a worker that is stuck in a write may take long to notice.
	if (error && reading->hold.halt.paused)
		halt_release(&reading->hold.halt);
	if (!reading->hold.halt.paused)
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
	// Whoever asks for a stream may have no disk to spare.
	if (!halt_delays_application(&reading->hold.halt) || !output_is_file(&task->output))
		return NULL;
	if (!staging_init(staging, records_staging_source(&reading->records),
			  task->output.directory, reading->records.job_list.size,
			  task->budget.workers)) {
		staging_deinit(staging);
		return NULL;
	}
	task->stage = STAGE_STAGING;
	log_note("copying the live objects to disk, to let the JVM go sooner");
	struct error *error = staging_fill(staging, &reading->cancel);
	if (!error) {
		halt_release(&reading->hold.halt);
		reading->records.staged = staging;
		return NULL;
	}
	if (error->status != EXIT_OUTPUT || !reading->hold.halt.paused)
		return error;
	// The dump alone may still fit.
	error_discard(error);
	staging_deinit(staging);
	return NULL;
}

static struct error *write_image(struct reading *reading, const struct vm *vm)
{
	struct moment *moment = &reading->hold.halt.moment;
	struct task *task = reading->task;
	const struct dump_options *options = task->options;
	struct image *image = &reading->image;
	struct records *records = &reading->records;
	uint64_t time = clock_read(CLOCK_REALTIME) / MILLISECOND;
	moment->failed_stack_address = task->summary->event.stack_address;
	task->stage = STAGE_MARKING;
	task->found = &reading->marks.found;
	TRY(image_open(vm, &reading->hold.memory, moment, &task->budget, &reading->cancel, image));
	// Our analyses need no values: they stay off the disk, and zeros compress fast.
	image->redacted = options->redact || !options->path;
	if (image->redacted)
		redact_classes(&image->classes);
	TRY(mark_reachable(image, &reading->cancel, &reading->marks));
	TRY(cancel_poll(&reading->cancel));
	log_note("marked %" PRIu64 " objects", (uint64_t)reading->marks.found.objects);
	TRY(redact_find_kept_arrays(image, &reading->marks));
	if (options->tracked)
		TRY(allocation_traces_locate(image, &reading->marks, options->tracked));
	TRY(records_init(records, image, &reading->marks, task->budget.workers, time));
	VECTOR_FOR_EACH (range, &records->job_list.unused)
		give_back(reading, range->start, range->end);

	reading->given_back = image->heap->start;
	TRY(stage_if_frozen(reading));
	struct gzip_source source = records_source(records);
	TRY(task_write(task, &source, &reading->cancel));
	struct dump_summary *summary = task->summary;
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
	image_close(&reading->image);
}

struct error *dump_from_outside(struct task *task, const struct vm *vm,
				const struct hold_method *method, bool *ret_method_failed)
{
	struct reading reading = {
		.task = task,
		.cancel = { .poll = poll_reading, .context = &reading },
		.method = method,
		.hold = { .named = task->options->method != METHOD_AUTO,
			  .halt = { .vm = vm,
				    .condition = &task->summary->decision.condition,
				    .answer_patience = task_answer_patience(task),
				    .cancel = &task->cancel } },
	};
	struct hold *hold = &reading.hold;
	struct error *error = method->prepare(hold);
	if (!error)
		error = method->capture(hold);
	if (!error)
		error = write_image(&reading, vm);
	error = method->close(hold, error);
	reading_deinit(&reading);
	task->summary->pause += hold->halt.pause;
	*ret_method_failed = hold->method_failed;
	return error;
}
