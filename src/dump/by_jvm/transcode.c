#include "dump/by_jvm/transcode.h"

#include <unistd.h>

#include "dump/redact/redact_file.h"
#include "gzip/member.h"
#include "hprof/account.h"
#include "hprof/facts.h"
#include "hprof/regroup.h"

// Some blocks stay in address order, since a report guesses sizes from the gaps between objects.
#define FIRST_REGROUPED_BLOCK 8
#define BLOCKS_PER_UNTOUCHED 256

struct copy {
	struct task *task;
	struct input file;
	uint64_t size;
	bool takes_notes;
	VECTOR(struct hprof_cursor) starts; // for each block, the item in which it starts
	struct file_redaction redaction;
	struct buffer *blocks; // by worker, as they were read
};

static void count_item(struct dump_summary *summary, const struct hprof_item *item)
{
	summary->classes += item->tag == HPROF_CLASS;
	summary->threads += item->tag == HPROF_ROOT_THREAD;
	summary->objects += hprof_is_object(item);
	summary->cut_arrays += item->length >= hprof_max_array_length(item->type);
}

static void survey(struct copy *copy, struct hprof_reader *reader)
{
	struct hprof_item item;
	for (struct hprof_cursor start = reader->at; hprof_next(reader, &item);
	     start = reader->at) {
		while (copy->starts.count * GZIP_BLOCK_SIZE < item.end && !reader->error) {
			hprof_fail(reader, VECTOR_PUSH(&copy->starts, start));
			hprof_fail(reader, cancel_poll(&copy->task->cancel));
		}
		if (item.in_segment)
			count_item(copy->task->summary, &item);
	}
	hprof_expect(reader, !reader->has_tail, "other bytes follow its end");
	if (!copy->task->summary->classes)
		hprof_fail(reader, error_create(EXIT_FAILED, NULL, "it is truncated"));
}

static struct error *produce(void *context, unsigned worker, uint64_t job, struct plain *to)
{
	struct copy *copy = context;
	// The header is a job of its own, so that our notes can follow it.
	bool is_header = !job;
	job -= !is_header;
	struct address_range part = {
		is_header ? 0 : max_u64(job * GZIP_BLOCK_SIZE, HPROF_HEADER_SIZE),
		is_header ? HPROF_HEADER_SIZE : min_u64((job + 1) * GZIP_BLOCK_SIZE, copy->size)
	};
	size_t size = part.end - part.start;
	const struct dump_options *options = copy->task->options;
	bool regroups =
		options->level && job >= FIRST_REGROUPED_BLOCK && job % BLOCKS_PER_UNTOUCHED;
	copy->blocks[worker].size = 0;
	uint8_t *bytes = buffer_extend(regroups ? &copy->blocks[worker] : &to->bytes, size);
	if (!bytes)
		return error_out_of_memory();
	size_t count;
	TRY(input_read(copy->file, part.start, bytes, size, &count));
	if (count != size)
		return error_create(EXIT_FAILED, "try again",
				    "the JVM's own dump cannot be read to its end");
	if (is_header && copy->takes_notes) {
		facts_put(&to->bytes, &copy->task->facts);
		account_put(&to->bytes, &copy->task->account);
	}
	if (is_header || (!options->redact && !regroups))
		return buffer_check(&to->bytes);
	struct hprof_reader reader;
	hprof_reader_init(&reader, copy->file);
	reader.at = copy->starts.items[job];
	if (options->redact)
		file_redaction_apply(&copy->redaction, &reader, part, bytes);
	reader.at = copy->starts.items[job];
	if (regroups)
		hprof_regroup(&reader, part, bytes, to);
	return hprof_reader_finish(&reader);
}

static struct error *check_and_write(struct copy *copy)
{
	struct task *task = copy->task;
	struct hprof_reader reader;
	hprof_reader_init(&reader, copy->file);
	copy->takes_notes = reader.id_size == 8;
	if (task->options->redact)
		file_redaction_prepare(&copy->redaction, &reader, &task->cancel);
	survey(copy, &reader);
	struct error *error = hprof_reader_finish(&reader);
	if (!error)
		return task_write(task,
				  &(struct gzip_source){ .produce = produce,
							 .context = copy,
							 .job_count = copy->starts.count + 1 },
				  &task->output, &task->cancel);
	error = error_with_context(error, "the JVM's own dump is not whole");
	if (error != error_out_of_memory()) {
		error->status = EXIT_OUTPUT;
		error = error_with_remedy(
			error, "make room for the uncompressed dump; see the JVM's own output");
	}
	return error_first(cancel_poll(&task->cancel), error);
}

struct error *transcode(struct task *task, int file)
{
	off_t size = lseek(file, 0, SEEK_END);
	struct copy copy = { .task = task,
			     .file = input_of_file(file),
			     .size = size < 0 ? 0 : (uint64_t)size,
			     .blocks = calloc(task->footprint.workers, sizeof(*copy.blocks)) };
	struct error *error = copy.blocks ? check_and_write(&copy) : error_out_of_memory();
	for (unsigned i = 0; copy.blocks && i < task->footprint.workers; i++)
		buffer_deinit(&copy.blocks[i]);
	free(copy.blocks);
	file_redaction_deinit(&copy.redaction);
	VECTOR_FREE(&copy.starts);
	close(file);
	return error;
}
