#include "dump/write/records.h"

#include <inttypes.h>

#include "hprof/write.h"

// Each writes to its own often, so they share no cache line.
struct records_worker {
	struct gatherer gatherer;
	struct buffer gathered;
	struct encoder encoder;
	char padding[128];
};

struct error *records_init(struct records *records, struct image *image, const struct marks *marks,
			   unsigned workers, uint64_t time)
{
	*records = (struct records){ .workers = calloc(workers, sizeof(*records->workers)) };
	if (!records->workers)
		return error_out_of_memory();
	if (!image->is_running) // its roots are no longer those that were marked
		TRY(prelude_build(image, marks, time, &records->prelude));
	TRY(job_list_build(marks, records->prelude.bytes.size, &records->job_list));
	while (records->worker_count < workers) {
		struct records_worker *worker = &records->workers[records->worker_count++];
		TRY(gatherer_init(&worker->gatherer, image, marks));
		TRY(encoder_init(&worker->encoder, image, marks));
	}
	return NULL;
}

void records_deinit(struct records *records)
{
	for (unsigned i = 0; i < records->worker_count; i++) {
		gatherer_deinit(&records->workers[i].gatherer);
		buffer_deinit(&records->workers[i].gathered);
		encoder_deinit(&records->workers[i].encoder);
	}
	free(records->workers);
	job_list_deinit(&records->job_list);
	buffer_deinit(&records->prelude.bytes);
}

static struct error *gather(void *context, unsigned worker, uint64_t number, struct buffer *to)
{
	struct records *records = context;
	struct gatherer *gatherer = &records->workers[worker].gatherer;
	const struct job *job = &records->job_list.jobs.items[number];
	if (job->kind == JOB_OBJECTS)
		return gather_objects(gatherer, job, to);
	return job->kind == JOB_ARRAY ? gather_array_piece(gatherer, job, to) : NULL;
}

static struct error *produce(void *context, unsigned worker, uint64_t number, struct plain *to)
{
	struct records *records = context;
	struct encoder *encoder = &records->workers[worker].encoder;
	struct buffer *gathered = &records->workers[worker].gathered;
	const struct job *job = &records->job_list.jobs.items[number];
	gathered->size = 0;
	TRY(records->staged ? staging_read(records->staged, number, gathered)
			    : gather(records, worker, number, gathered));
	switch (job->kind) {
	case JOB_PRELUDE:
		to->is_prelude = true;
		buffer_append(&to->bytes, records->prelude.bytes.bytes + job->start,
			      job->end - job->start);
		return NULL;
	case JOB_OBJECTS:
		return encode_objects(encoder, job, gathered, to);
	case JOB_ARRAY:
		return encode_array_piece(encoder, job, gathered, &to->bytes);
	default:
		hprof_put_record_header(&to->bytes, HPROF_END, 0);
		return NULL;
	}
}

struct staging_source records_staging_source(struct records *records)
{
	return (struct staging_source){ .gather = gather,
					.context = records,
					.job_count = records->job_list.jobs.count };
}

struct gzip_source records_source(struct records *records)
{
	return (struct gzip_source){ .produce = produce,
				     .context = records,
				     .job_count = records->job_list.jobs.count };
}

struct error *records_verify(const struct records *records, const struct marks *marks)
{
	uint64_t written = 0;
	for (unsigned i = 0; i < records->worker_count; i++)
		written += records->workers[i].encoder.object_count;
	if (written == marks->found.objects)
		return NULL;
	return error_misread("the heap is inconsistent: %" PRIu64
			     " objects were found, but %" PRIu64 " written",
			     (uint64_t)marks->found.objects, written);
}
