// heapdump leaks -p PID
#include "cli/commands.h"

#include <unistd.h>

#include "base/clock.h"
#include "cli/clashes.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/reporting.h"
#include "cli/signals.h"
#include "cli/summary.h"
#include "leaks/leaks.h"

struct period {
	const struct options *options;
	struct reporting *reporting;
	struct progress_line line;
	bool announced;
};

static bool on_sampling(void *context)
{
	struct period *period = context;
	const struct options *options = period->options;
	if (!period->announced && !options->quiet)
		message_line("heapdump: sampling JVM %d for %s; Ctrl-C ends that early",
			     options->dump.pid, phrase_duration(options->leaks.duration).text);
	period->announced = true;
	period->reporting->started = clock_now(); // --timeout is for what follows
	return signals_take_interrupt();
}

static void conclude(const struct options *options, const struct leaks *leaks)
{
	if (options->dump.path)
		summary_print_written(&leaks->summary, options->quiet);
	else
		summary_print_method(&leaks->summary, options->quiet);
	if (!leaks->sampling.taken)
		message_line("  warning  no allocation was sampled: %s",
			     *options->leaks.settings.globs
				     ? "check --thread, sample for longer, or lower --interval"
				     : "sample for longer, or lower --interval");
}

static struct error *find_leaks(const struct options *options, struct reporting *reporting,
				struct leaks *leaks)
{
	struct period period = { options, reporting, progress_start(options->quiet) };
	struct leaks_options wanted = { options->dump,
					options->leaks.settings,
					options->leaks.duration,
					&reporting->watch,
					on_sampling,
					&period };
	wanted.dump.analysis = reporting_room();
	progress_follow(&period.line, &wanted.dump);
	struct error *error = leaks_gather(&wanted, leaks);
	progress_erase(&period.line);
	TRY(error);
	conclude(options, leaks);
	if (options->dump.path)
		TRY(clashes_check_dump(options, leaks->summary.file));
	progress_say(&period.line, "analysing");
	error = leaks_analyse(leaks, (struct graph_options){ options->dump.workers,
							     reporting_claim_memory(),
							     &reporting->watch });
	progress_erase(&period.line);
	return error;
}

struct error *command_leaks(const struct options *options)
{
	struct reporting reporting;
	signals_install();
	TRY(reporting_open(options, options->report.path, &reporting));
	if (options->report.format == FORMAT_JFR && !reporting.to_file && isatty(STDOUT_FILENO))
		return error_create(EXIT_OUTPUT, "redirect it, or name a file with -o",
				    "standard output is a terminal, and a recording is binary");
	struct leaks leaks;
	struct buffer text = { 0 };
	struct error *error = find_leaks(options, &reporting, &leaks);
	if (!error)
		error = leaks_render(&leaks, options->report.format, options->report.top, &text);
	if (!error)
		error = reporting_emit(&reporting, &text);
	buffer_deinit(&text);
	leaks_deinit(&leaks);
	reporting_close(&reporting);
	return error;
}
