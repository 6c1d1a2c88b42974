#include "dump/task.h"

#include "base/clock.h"
#include "base/text.h"
#include "output/name.h"
#include "output/spool.h"

#define ANSWER_PATIENCE (5 * SECOND)

void task_init(struct task *task, const struct dump_options *options, struct dump_summary *summary)
{
	*summary = (struct dump_summary){ .jvm.pid = options->pid, .event = options->event };
	*task = (struct task){ options, summary, { task_poll, task }, clock_now() };
}

struct error *task_poll(void *task)
{
	const struct task *self = task;
	const struct dump_options *options = self->options;
	TRY(dump_check_timeout(options, self->started));
	struct dump_progress progress = { self->stage,
					  self->objects_found ? *self->objects_found : 0,
					  self->written.jobs_written, self->job_count,
					  self->output.size };
	return options->on_progress ? options->on_progress(options->context, &progress) : NULL;
}

static struct error *open_named(struct task *task)
{
	const struct dump_options *options = task->options;
	char *expanded = NULL;
	if (options->path_is_pattern)
		TRY(output_name_expand(options->path, task->summary->jvm.pid, time(NULL),
				       &expanded));
	const char *path = expanded ? expanded : options->path;
	TEXT_COPY(task->summary->file, path);
	struct error *error = output_open(path, options->replace, &task->watch, &task->output);
	free(expanded);
	return error;
}

static struct error *open_spool(int *spool, struct output *ret)
{
	if (!*spool)
		TRY(spool_create(spool));
	return output_open_spool(*spool, ret);
}

struct error *task_open_output(struct task *task)
{
	const struct dump_options *options = task->options;
	struct output *output = &task->output;
	TRY(options->path ? open_named(task) : open_spool(options->spool, output));
	output->max_size = options->max_size;
	task->summary->streamed = output->directory < 0;
	if (!options->path || !options->spool || !task->summary->streamed)
		return NULL;
	struct error *error = open_spool(options->spool, &task->copy);
	if (error)
		return task_close_output(task, error);
	output->copy = &task->copy;
	return NULL;
}

bool task_rewind_output(struct task *task)
{
	if (!output_rewind(&task->output))
		return false;
	task->stage = STAGE_STARTING;
	task->written.jobs_written = 0;
	return true;
}

struct error *task_close_output(struct task *task, struct error *error)
{
	if (!error)
		error = output_commit(&task->output);
	if (task->output.copy)
		output_close(task->output.copy);
	output_close(&task->output);
	return error;
}

uint64_t task_answer_patience(const struct task *task)
{
	uint64_t timeout = task->options->timeout;
	return timeout ? min_u64(ANSWER_PATIENCE, timeout / 3) : ANSWER_PATIENCE;
}

struct error *task_write(struct task *task, const struct gzip_source *source,
			 const struct watch *watch)
{
	task->stage = STAGE_WRITING;
	task->job_count = source->job_count;
	struct gzip_options options = { task->options->level, task->options->workers };
	TRY(gzip_write(source, options, &task->output, &task->written, watch));
	task->summary->plain_size = task->written.plain_size;
	task->summary->file_size = task->output.size;
	return NULL;
}
