#include "dump/dump.h"

#include <unistd.h>

#include "base/clock.h"
#include "dump/records.h"

#define HALT_PATIENCE (30 * SECOND)
#define FROZEN_STALL_LIMIT (10 * SECOND)
#define GIVE_BACK_STEP (32 * MIB)

struct dump {
	const struct dump_options *options;
	struct dump_summary *summary;
	struct watch watch;
	uint64_t started;
	enum dump_stage stage;
	struct output output;
	struct snapshot snapshot;
	struct marks marks;
	struct records records;
	struct gzip_progress written;
	uint64_t given_back; // the heap below this address
};

static void give_back_written(struct dump *dump)
{
	const struct plan *plan = &dump->records.plan;
	uint64_t next = dump->written.jobs_written;
	if (next >= plan->jobs.count)
		return;
	uint64_t end = align_down(plan->jobs.items[next].needed_from, BLOCK_SIZE);
	if (end < dump->given_back + GIVE_BACK_STEP)
		return;
	snapshot_give_back(&dump->snapshot, dump->given_back, end);
	dump->given_back = end;
}

static struct error *check_limits(const struct dump *dump)
{
	uint64_t timeout = dump->options->timeout;
	if (timeout && clock_now() - dump->started > timeout)
		return error_create(EXIT_TIMEOUT, "allow more time with --timeout",
				    "timed out after %g s", (double)timeout / SECOND);
	if (dump->snapshot.frozen.count && output_stall_time(&dump->output) > FROZEN_STALL_LIMIT)
		return error_create(EXIT_TIMEOUT, "write to a local file, or to a faster reader",
				    "the output stalled for %d s while the JVM was frozen",
				    (int)(FROZEN_STALL_LIMIT / SECOND));
	return NULL;
}

static struct error *keep_watch(void *context)
{
	struct dump *dump = context;
	struct dump_progress progress = { dump->stage, dump->marks.object_count,
					  dump->written.jobs_written, dump->records.plan.jobs.count,
					  dump->output.size };
	struct error *error = check_limits(dump);
	if (!error)
		error = dump->options->on_progress(dump->options->context, &progress);
	// At once: a worker that is stuck in a write may take long to notice.
	if (error && dump->stage == STAGE_WRITING)
		snapshot_thaw(&dump->snapshot);
	if (!error && dump->stage == STAGE_WRITING)
		give_back_written(dump);
	return error;
}

static struct error *write_image(struct dump *dump, struct image *image)
{
	const struct dump_options *options = dump->options;
	struct records *records = &dump->records;
	uint64_t time = clock_read(CLOCK_REALTIME) / MILLISECOND;
	TRY(mark_reachable(image, options->workers, &dump->watch, &dump->marks));
	TRY(records_init(records, image, &dump->marks, options->workers, time));
	VECTOR_FOR_EACH (range, &records->plan.unused)
		snapshot_give_back(&dump->snapshot, range->start, range->end);

	dump->given_back = image->heap->start;
	dump->stage = STAGE_WRITING;
	struct gzip_source source = records_source(records);
	TRY(gzip_write(&source, (struct gzip_options){ options->level, options->workers },
		       &dump->output, &dump->written, &dump->watch));
	*dump->summary = (struct dump_summary){ .objects = dump->marks.object_count,
						.classes = records->prelude.class_count,
						.threads = records->prelude.thread_count,
						.cut_arrays = records->plan.cut_arrays,
						.plain_size = dump->written.plain_size,
						.file_size = dump->output.size };
	return records_verify(records, &dump->marks);
}

// Our bound on ourselves: buffers and class tables, and two bitmaps of 1/64 of the used heap.
static uint64_t own_memory(const struct vm *vm, unsigned workers)
{
	uint64_t resident = process_thread_status(vm->process, vm->vm_thread, "VmRSS:") * KIB;
	return 56 * MIB + 4 * MIB * workers + min_u64(vm->heap.size, resident) / 25;
}

static struct error *dump_vm(struct dump *dump, const struct vm *vm)
{
	struct snapshot *snapshot = &dump->snapshot;
	struct snapshot_options options = { dump->options->method,
					    own_memory(vm, dump->options->workers), HALT_PATIENCE };
	// If memory runs out after all, the kernel should take us and not the JVM.
	process_offer_to_oom_killer(getpid());
	TRY(snapshot_take(vm, &options, &dump->watch, snapshot));

	dump->stage = STAGE_MARKING;
	struct image image;
	struct error *error = image_open(vm, &snapshot->memory, &dump->watch, &image);
	if (!error)
		error = write_image(dump, &image);
	error = snapshot_explain(snapshot, error);
	snapshot_close(snapshot);
	records_deinit(&dump->records);
	marks_deinit(&dump->marks);
	image_close(&image);

	dump->summary->method = snapshot->method;
	dump->summary->pause = snapshot->pause;
	memcpy(dump->summary->reason, snapshot->reason, sizeof(snapshot->reason));
	return error ? error : output_commit(&dump->output);
}

static struct error *dump_process(struct dump *dump, const struct process *process)
{
	const struct dump_options *options = dump->options;
	struct vm vm;
	TRY(vm_open(process, &vm));
	struct error *error =
		output_open(options->path, options->replace, &dump->watch, &dump->output);
	if (!error) {
		error = dump_vm(dump, &vm);
		output_close(&dump->output);
	}
	vm_close(&vm);
	return error;
}

struct error *dump_run(const struct dump_options *options, struct dump_summary *ret)
{
	*ret = (struct dump_summary){ 0 };
	struct dump dump = { options, ret, { keep_watch, &dump }, clock_now() };
	struct process process;
	TRY(process_open(options->pid, &process));
	struct error *error = dump_process(&dump, &process);
	process_close(&process);
	ret->duration = clock_now() - dump.started;
	return error;
}
