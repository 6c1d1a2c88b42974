#include "dump/staging.h"

#include <fcntl.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/input.h"
#include "base/numbers.h"
#include "base/workers.h"
#include "target/headroom.h"

#define SPARE_DISK (64 * MIB) // the JVM may have to write there too

// Files in memory would count against the very limit that forbade a fork.
static bool has_room(int directory, uint64_t size)
{
	struct statfs system;
	return fstatfs(directory, &system) == 0 && !is_in_memory(directory) &&
	       system.f_bavail * (uint64_t)system.f_bsize > 2 * size + SPARE_DISK;
}

bool staging_init(struct staging *staging, struct gzip_source source, int directory, uint64_t size,
		  unsigned workers)
{
	*staging = (struct staging){ source, calloc(workers, sizeof(*staging->files)), 0,
				     calloc(source.job_count, sizeof(*staging->jobs)) };
	if (!staging->files || !staging->jobs || !has_room(directory, size))
		return false;
	bool has_memory = headroom_own_memory() > 2 * size;
	while (staging->file_count < workers) {
		int file = openat(directory, ".", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
		if (file < 0)
			return false;
		struct output *output = &staging->files[staging->file_count++];
		struct error *error = output_open_spool(file, output);
		output->may_stay_dirty = has_memory;
		close(file);
		error_free(error);
		if (error)
			return false;
	}
	return true;
}

void staging_deinit(struct staging *staging)
{
	while (staging->file_count > 0)
		output_close(&staging->files[--staging->file_count]);
	free(staging->files);
	free(staging->jobs);
	*staging = (struct staging){ 0 };
}

static struct error *stage_job(struct staging *staging, unsigned worker, uint64_t job,
			       struct plain *plain, const struct watch *watch)
{
	struct output *file = &staging->files[worker];
	TRY(watch_poll(watch));
	plain_clear(plain);
	TRY(staging->source.produce(staging->source.context, worker, job, plain));
	staging->jobs[job] = (struct staged_job){ file->size, (uint32_t)plain->bytes.size,
						  (uint32_t)plain->runs.count, worker };
	buffer_append(&plain->bytes, plain->runs.items,
		      plain->runs.count * sizeof(struct stride_run));
	TRY(buffer_check(&plain->bytes));
	return output_write(file, plain->bytes.bytes, plain->bytes.size, watch);
}

static struct error *stage_jobs(void *context, unsigned worker, const struct watch *watch)
{
	struct staging *staging = context;
	struct plain plain = { 0 };
	struct error *error = NULL;
	for (uint64_t job; !error && (job = staging->next_job++) < staging->source.job_count;)
		error = stage_job(staging, worker, job, &plain, watch);
	plain_deinit(&plain);
	return error;
}

struct error *staging_fill(struct staging *staging, const struct watch *watch)
{
	return workers_run(staging->file_count, stage_jobs, staging, watch);
}

uint64_t staging_stall_time(const struct staging *staging)
{
	uint64_t longest = 0;
	for (unsigned i = 0; i < staging->file_count; i++)
		longest = max_u64(longest, output_stall_time(&staging->files[i]));
	return longest;
}

static struct error *produce(void *context, unsigned worker, uint64_t number, struct plain *to)
{
	(void)worker;
	const struct staging *staging = context;
	const struct staged_job *job = &staging->jobs[number];
	size_t runs_size = job->run_count * sizeof(struct stride_run), count = 0;
	uint8_t *bytes = buffer_extend(&to->bytes, job->size + runs_size);
	if (!bytes || !VECTOR_RESERVE(&to->runs, job->run_count + 1U))
		return error_out_of_memory();
	error_free(input_read(input_of_file(staging->files[job->file].file), job->offset, bytes,
			      job->size + runs_size, &count));
	if (count != job->size + runs_size)
		return error_create(EXIT_OUTPUT, "write to another disk",
				    "a temporary file beside the dump cannot be read back");
	memcpy(to->runs.items, bytes + job->size, runs_size);
	to->runs.count = job->run_count;
	to->bytes.size = job->size;
	return NULL;
}

struct gzip_source staging_source(struct staging *staging)
{
	return (struct gzip_source){ produce, staging, staging->source.job_count };
}
