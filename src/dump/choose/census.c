#include "dump/choose/census.h"

#include "base/log.h"
#include "base/phrase.h"
#include "dump/mark/marking.h"
#include "dump/redact/redact_image.h"
#include "dump/write/records.h"
#include "hotspot/vm/vm_live.h"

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
	struct packed_sizes sizes = { 0 };
	struct error *error = packer_init(&packer, level, &sizes);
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
	    0.8 * ratio * (double)records.job_list.size > (double)task->output.memory_left)
		error = output_lacks_memory(&task->output);
	records_deinit(&records);
	return error;
}

// Call image_close even after a failure.
static struct error *open_running(struct task *task, const struct vm *vm, struct image *ret)
{
	static const struct moment moment = { .outside_safepoint = true };
	struct error *error =
		image_open(vm, &vm->memory, &moment, &task->footprint, &task->cancel, ret);
	ret->is_running = true;
	return error;
}

struct error *census_check(struct task *task, const struct vm *vm)
{
	uint64_t used = task->footprint.extent.heap_used, room = task->output.memory_left;
	bool surely_fits =
		task_could_analyse(task, used / SMALLEST_OBJECT, used / SMALLEST_REFERENCE) &&
		(!room || used * MOST_GROWTH <= room);
	if (surely_fits || vm->unreadable)
		return NULL;
	log_note("counting the live objects first, since they may not fit");
	struct image image;
	struct marks marks = { 0 };
	task->found = &marks.found;
	struct error *error = open_running(task, vm, &image);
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

static bool extends(const struct java_class *class, const struct java_class *ancestor)
{
	while (class && class != ancestor)
		class = class->super;
	return class;
}

// So that the marking passes over what only references of this kind lead to.
static void hide_referents(struct class_table *classes, const char *kind_name)
{
	const struct java_class *kind = class_by_name(classes, kind_name);
	const struct field *referent = class_find_field(classes, kind, "referent");
	VECTOR_FOR_EACH (class, &classes->all) {
		if (!referent || !extends(class, kind))
			continue;
		size_t kept = 0;
		VECTOR_FOR_EACH (offset, &class->references)
			if (*offset != referent->offset)
				class->references.items[kept++] = *offset;
		class->references.count = kept;
	}
}

static uint64_t size_of_marked(const struct marks *marks)
{
	uint64_t size = 0;
	for (uint64_t block = 0; block < marks->block_count; block++)
		size += marks->blocks[block].size;
	VECTOR_FOR_EACH (array, &marks->large_arrays)
		size += array->class->size +
			((uint64_t)array->length << array->class->element_shift);
	return size;
}

static struct error *count_live(struct task *task, const struct vm *vm, uint64_t least,
				struct census *ret)
{
	if (vm->unreadable)
		return error_copy(vm->unreadable);
	TRY(footprint_fit(vm, 1, &task->footprint));
	ret->used = task->footprint.extent.heap_used;
	if (ret->used < least)
		return NULL;
	struct image image;
	struct marks marks = { 0 };
	struct error *error = open_running(task, vm, &image);
	if (!error) {
		hide_referents(&image.classes, "java/lang/ref/WeakReference");
		hide_referents(&image.classes, "java/lang/ref/PhantomReference");
		error = mark_reachable(&image, &task->cancel, &marks);
	}
	if (!error) {
		ret->live = min_u64(size_of_marked(&marks), ret->used);
		log_note("JVM %d has %s of live objects", vm->process->pid,
			 phrase_size(ret->live).text);
	}
	marks_deinit(&marks);
	image_close(&image);
	if (!error || !error->misread)
		return error;
	error_discard(error); // it blames the JVM for what may only have changed meanwhile
	return error_create(EXIT_FAILED, NULL, "its classes could not be read while it ran");
}

struct error *census_take(pid_t pid, uint64_t least, struct census *ret)
{
	*ret = (struct census){ 0 };
	struct dump_options options = { .pid = pid };
	struct dump_summary summary;
	struct task task;
	struct process process;
	struct vm vm;
	task_init(&task, &options, &summary);
	TRY(footprint_check_least());
	TRY(process_open(pid, &process));
	struct error *error = vm_open(&process, &vm);
	if (!error) {
		error = count_live(&task, &vm, least, ret);
		vm_close(&vm);
	}
	process_close(&process);
	return error;
}
