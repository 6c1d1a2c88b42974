#include "dump/records.h"

#include <inttypes.h>

#include "hprof/write.h"

struct error *records_init(struct records *records, struct image *image, const struct marks *marks,
			   unsigned workers, uint64_t time)
{
	*records = (struct records){ .encoders = calloc(workers, sizeof(*records->encoders)) };
	if (!records->encoders)
		return error_out_of_memory();
	TRY(prelude_build(image, marks, time, &records->prelude));
	TRY(plan_build(marks, records->prelude.bytes.size, &records->plan));
	while (records->encoder_count < workers)
		TRY(encoder_init(&records->encoders[records->encoder_count++], image, marks));
	return NULL;
}

void records_deinit(struct records *records)
{
	for (unsigned i = 0; i < records->encoder_count; i++)
		encoder_deinit(&records->encoders[i]);
	free(records->encoders);
	plan_deinit(&records->plan);
	buffer_deinit(&records->prelude.bytes);
}

static struct error *produce(void *context, unsigned worker, uint64_t number, struct plain *to)
{
	struct records *records = context;
	const struct job *job = &records->plan.jobs.items[number];
	switch (job->kind) {
	case JOB_PRELUDE:
		buffer_append(&to->bytes, records->prelude.bytes.bytes + job->start,
			      job->end - job->start);
		return NULL;
	case JOB_OBJECTS:
		return encode_objects(&records->encoders[worker], job, to);
	case JOB_ARRAY:
		return encode_array_piece(&records->encoders[worker], job, &to->bytes);
	default:
		hprof_put_record_header(&to->bytes, HPROF_END, 0);
		return NULL;
	}
}

struct gzip_source records_source(struct records *records)
{
	for (unsigned i = 0; i < records->encoder_count; i++)
		records->encoders[i].object_count = 0;
	return (struct gzip_source){ produce, records, records->plan.jobs.count };
}

struct error *records_verify(const struct records *records, const struct marks *marks)
{
	uint64_t written = 0;
	for (unsigned i = 0; i < records->encoder_count; i++)
		written += records->encoders[i].object_count;
	if (written == marks->object_count)
		return NULL;
	return error_misread("the heap is inconsistent: %" PRIu64
			     " objects were found, but %" PRIu64 " written",
			     (uint64_t)marks->object_count, written);
}
