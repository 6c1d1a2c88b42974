#include "cli/command_dump.h"

#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "output/name.h"

static struct error *on_progress(void *context, const struct dump_progress *progress)
{
	progress_show(context, progress);
	return signals_check();
}

static void print_summary(const struct dump_options *dump, const struct dump_summary *summary)
{
	message_line("heapdump: wrote %s",
		     strcmp(dump->path, "-") ? dump->path : "standard output");
	message_line("  objects  %s, with %s classes and %s threads",
		     phrase_count(summary->objects).text, phrase_count(summary->classes).text,
		     phrase_count(summary->threads).text);
	if (dump->level)
		message_line("  size     %s (%s uncompressed)",
			     phrase_size(summary->file_size).text,
			     phrase_size(summary->plain_size).text);
	else
		message_line("  size     %s", phrase_size(summary->file_size).text);
	if (*summary->reason)
		message_line("  method   %s (%s)", METHOD_NAMES[summary->method], summary->reason);
	else
		message_line("  method   %s", METHOD_NAMES[summary->method]);
	message_line("  paused   %s", phrase_duration(summary->pause).text);
	message_line("  total    %s", phrase_duration(summary->duration).text);
}

static void print_warnings(const struct dump_summary *summary)
{
	if (summary->cut_arrays)
		message_line("  warning  arrays cut to the 4 GiB that an HPROF record holds: %s",
			     phrase_count(summary->cut_arrays).text);
}

struct error *command_dump(const struct options *options)
{
	char *path;
	TRY(output_name_expand(options->dump.path, options->dump.pid, time(NULL), &path));
	struct progress_line line = progress_start(options->quiet);
	struct dump_options dump = options->dump;
	dump.path = path;
	dump.on_progress = on_progress;
	dump.context = &line;
	signals_install();
	struct dump_summary summary;
	struct error *error = dump_run(&dump, &summary);
	progress_erase(&line);
	if (!error && !options->quiet)
		print_summary(&dump, &summary);
	if (!error)
		print_warnings(&summary);
	free(path);
	return error;
}
