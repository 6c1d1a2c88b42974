#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/messages.h"
#include "cli/signals.h"

#define REDRAW_INTERVAL (100 * MILLISECOND)
#define ERASE_TO_END "\033[K"

struct progress_line progress_start(const struct options *options)
{
	const char *terminal = getenv("TERM");
	bool dumb = terminal && strcmp(terminal, "dumb") == 0;
	return (struct progress_line){ .enabled = !options->quiet && !options->verbose && !dumb &&
						  isatty(STDERR_FILENO) };
}

static void progress_show(struct progress_line *line, const struct dump_progress *progress)
{
	if (!line->enabled || (clock_now() < line->next_time && progress->stage == line->stage) ||
	    !messages_can_go_out())
		return;
	line->next_time = clock_now() + REDRAW_INTERVAL;
	line->stage = progress->stage;
	line->shown = true;
	if (progress->stage == STAGE_STARTING)
		fputs("\rheapdump: starting" ERASE_TO_END, stderr);
	else if (progress->stage == STAGE_WAITING)
		fputs("\rheapdump: waiting for another heapdump" ERASE_TO_END, stderr);
	else if (progress->stage == STAGE_JVM_DUMPING)
		fputs("\rheapdump: the JVM is dumping itself" ERASE_TO_END, stderr);
	else if (progress->stage == STAGE_STAGING)
		fputs("\rheapdump: copying the heap to disk" ERASE_TO_END, stderr);
	else if (progress->stage == STAGE_MARKING)
		fprintf(stderr, "\rheapdump: marking, %s objects" ERASE_TO_END,
			phrase_count(progress->objects).text);
	else
		fprintf(stderr, "\rheapdump: writing, %u%%, %s" ERASE_TO_END,
			(unsigned)(100 * progress->jobs_done / max_u64(progress->job_count, 1)),
			phrase_size(progress->file_size).text);
}

void progress_erase(struct progress_line *line)
{
	if (line->shown)
		fputs("\r" ERASE_TO_END, stderr);
	line->shown = false;
}

void progress_say(struct progress_line *line, const char *words)
{
	if (!line->enabled || !messages_can_go_out())
		return;
	line->shown = true;
	fprintf(stderr, "\rheapdump: %s" ERASE_TO_END, words);
}

static struct error *on_progress(void *context, const struct dump_progress *progress)
{
	progress_show(context, progress);
	return signals_check("dump");
}

void progress_follow(struct progress_line *line, struct dump_options *dump)
{
	dump->on_progress = on_progress;
	dump->context = line;
}

struct error *progress_run_dump(struct dump_options dump, const struct options *options,
				struct dump_summary *ret)
{
	struct progress_line line = progress_start(options);
	progress_follow(&line, &dump);
	struct error *error = dump_run(&dump, ret);
	progress_erase(&line);
	return error;
}
