// heapdump -p PID, and heapdump --core FILE
#include "cli/commands.h"

#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/summary.h"

static struct error *on_progress(void *context, const struct dump_progress *progress)
{
	progress_show(context, progress);
	return signals_check();
}

struct error *command_dump(const struct options *options)
{
	TRY(summary_check_json(options));
	struct progress_line line = progress_start(options->quiet);
	struct dump_options dump = options->dump;
	dump.on_progress = on_progress;
	dump.context = &line;
	signals_install();
	struct dump_summary summary;
	struct error *error = dump_run(&dump, &summary);
	progress_erase(&line);
	if (!error && !options->quiet)
		message_line("heapdump: wrote %s",
			     strcmp(summary.file, "-") ? summary.file : "standard output");
	if (!error)
		summary_print(&summary, options->quiet);
	return error_first(error, summary_write_json(options, (int)summary.status, &summary, 1));
}
