#include "gzip/writer.h"

#include <stdlib.h>

#include "base/workers.h"

struct slot {
	struct buffer bytes;
	bool complete;
};

struct writer {
	const struct gzip_source *source;
	struct gzip_options options;
	struct output *output;
	struct gzip_progress *progress;
	struct packed_sizes sizes;
	pthread_mutex_t lock;
	pthread_cond_t slot_freed;
	struct slot *slots;
	unsigned slot_count;
	uint64_t next_job;
	bool writing; // stays set after a failed write, so that nothing follows a gap
};

static struct slot *slot_of(const struct writer *writer, uint64_t job)
{
	return &writer->slots[job % writer->slot_count];
}

// Sets `*ret` to the job count when none is left.
static struct error *claim_job(struct writer *writer, const struct cancel *cancel, uint64_t *ret)
{
	for (bool claimed = false; !claimed;) {
		TRY(cancel_poll(cancel));
		pthread_mutex_lock(&writer->lock);
		*ret = writer->next_job;
		claimed = *ret == writer->source->job_count ||
			  *ret < writer->progress->jobs_written + writer->slot_count;
		if (!claimed)
			workers_wait_briefly(&writer->slot_freed, &writer->lock);
		else if (*ret < writer->source->job_count)
			writer->next_job++;
		pthread_mutex_unlock(&writer->lock);
	}
	return NULL;
}

static struct error *complete_job(struct writer *writer, uint64_t job, const struct cancel *cancel)
{
	pthread_mutex_lock(&writer->lock);
	slot_of(writer, job)->complete = true;
	for (struct slot *oldest;
	     !writer->writing &&
	     (oldest = slot_of(writer, writer->progress->jobs_written))->complete;) {
		writer->writing = true;
		pthread_mutex_unlock(&writer->lock);
		TRY(output_write(writer->output, oldest->bytes.bytes, oldest->bytes.size, cancel));
		pthread_mutex_lock(&writer->lock);
		writer->writing = oldest->complete = false;
		writer->progress->jobs_written++;
		pthread_cond_broadcast(&writer->slot_freed);
	}
	pthread_mutex_unlock(&writer->lock);
	return NULL;
}

static struct error *do_jobs(struct writer *writer, unsigned worker, struct packer *packer,
			     struct plain *plain, const struct cancel *cancel)
{
	for (;;) {
		uint64_t job;
		TRY(claim_job(writer, cancel, &job));
		if (job == writer->source->job_count)
			return NULL;
		struct buffer *result = &slot_of(writer, job)->bytes;
		plain_clear(plain);
		result->size = 0;
		TRY(writer->source->produce(writer->source->context, worker, job, plain));
		TRY(buffer_check(&plain->bytes));
		writer->progress->plain_size += plain->bytes.size;
		if (writer->options.level) {
			TRY(gzip_append_members(packer, plain, job == 0, result));
		} else {
			struct buffer spare = *result;
			*result = plain->bytes;
			plain->bytes = spare;
		}
		TRY(complete_job(writer, job, cancel));
	}
}

static struct error *work(void *context, unsigned worker, const struct cancel *cancel)
{
	struct writer *writer = context;
	struct packer packer = { 0 };
	struct plain plain = { 0 };
	struct error *error = writer->options.level
				      ? packer_init(&packer, writer->options.level, &writer->sizes)
				      : NULL;
	if (!error)
		error = do_jobs(writer, worker, &packer, &plain, cancel);
	plain_deinit(&plain);
	packer_deinit(&packer);
	return error;
}

struct error *gzip_write(const struct gzip_source *source, struct gzip_options options,
			 struct output *output, struct gzip_progress *progress,
			 const struct cancel *cancel)
{
	struct writer writer = { .source = source,
				 .options = options,
				 .output = output,
				 .progress = progress,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .slot_count = options.workers > 1 ? 2 * options.workers + 2 : 1 };
	workers_init_condition(&writer.slot_freed);
	progress->jobs_written = progress->plain_size = 0;
	writer.slots = calloc(writer.slot_count, sizeof(*writer.slots));
	if (!writer.slots)
		return error_out_of_memory();
	struct error *error = workers_run(options.workers, work, &writer, cancel);
	for (unsigned i = 0; i < writer.slot_count; i++)
		buffer_deinit(&writer.slots[i].bytes);
	free(writer.slots);
	return error;
}
