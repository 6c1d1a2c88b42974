#include "dump/choose/census.h"

#include "base/log.h"
#include "dump/mark/marking.h"
#include "dump/redact/redact_image.h"
#include "dump/write/records.h"

#define SMALLEST_OBJECT 16
#define SMALLEST_REFERENCE 4
#define MOST_GROWTH 3 // from an object to its record
#define SAMPLED_JOBS 32

// The share of their plain size that some jobs keep. Those that have changed meanwhile are left
// out.
static struct error *sample_ratio(struct records *records, const struct image *image, int level,
				  double *ret)
{
	struct gzip_source source = records_source(records);
	struct packer packer;
	struct plain plain = { 0 };
	struct buffer packed = { 0 };
	uint64_t plain_size = 1, packed_size = 0;
	struct error *error = packer_init(&packer, level);
	for (uint64_t job = 0; !error && job < source.job_count;
	     job += divide_up(source.job_count, SAMPLED_JOBS)) {
		plain_clear(&plain);
		packed.size = 0;
		error = source.produce(source.context, 0, job, &plain);
		if (!error)
			error = gzip_append_members(&packer, &plain, false, &packed);
		plain_size += error ? 0 : plain.bytes.size;
		packed_size += packed.size;
		error = image_excuse(image, error);
	}
	*ret = (double)packed_size / (double)plain_size;
	buffer_deinit(&packed);
	plain_deinit(&plain);
	packer_deinit(&packer);
	return error;
}

static struct error *check_size(const struct task *task, struct image *image,
				const struct marks *marks)
{
	struct records records;
	double ratio = 1;
	struct error *error = records_init(&records, image, marks, 1, 0);
	if (!error && task->options->level)
		error = sample_ratio(&records, image, task->options->level, &ratio);
	// In doubt, the dump finds out.
	if (!error &&
	    0.8 * ratio * (double)records.job_list.size > (double)task->output.memory_room)
		error = output_lacks_memory(&task->output);
	records_deinit(&records);
	return error;
}

struct error *census_check(struct task *task, const struct vm *vm)
{
	uint64_t used = task->budget.extent.heap_used, room = task->output.memory_room;
	bool surely_fits =
		task_could_analyse(task, used / SMALLEST_OBJECT, used / SMALLEST_REFERENCE) &&
		(!room || used * MOST_GROWTH <= room);
	if (surely_fits || vm->unreadable)
		return NULL;
	log_note("counting the live objects first, since they may not fit");
	struct image image;
	struct marks marks = { 0 };
	struct moment moment = { .outside_safepoint = true };
	task->found = &marks.found;
	struct error *error =
		image_open(vm, &vm->memory, &moment, &task->budget, &task->cancel, &image);
	image.is_running = true;
	image.redacted = task->options->redact;
	if (!error && image.redacted)
		redact_classes(&image.classes);
	if (!error)
		error = mark_reachable(&image, &task->cancel, &marks);
	if (!error)
		error = task_poll(task);
	if (!error && room)
		error = check_size(task, &image, &marks);
	error = image_excuse(&image, error);
	task->found = NULL;
	marks_deinit(&marks);
	image_close(&image);
	return error;
}
