// heapdump report FILE, and heapdump report -p PID
#include "cli/commands.h"

#include "cli/heaps.h"
#include "cli/options/choices.h"
#include "cli/reporting.h"
#include "cli/signals.h"

static struct error *run(const struct options *options, int *exit_status)
{
	*exit_status = EXIT_DONE;
	struct reporting reporting;
	signals_install();
	TRY(reporting_open(options, options->report.path, &reporting));
	struct error *error = reporting_write_path(&reporting, options->report.input);
	reporting_close(&reporting);
	return error;
}

static struct error *settle(struct options *options)
{
	TRY(heaps_choose(options));
	if (*options->words)
		return error_create(EXIT_USAGE, "name one file, or one JVM with -p",
				    "a report is on one heap");
	TRY(choose_source(options, false));
	return choose_text(options, REPORT_FORMATS,
			   options->report.input ? "report-%t" : "report-%p-%t");
}

const struct command REPORT_COMMAND = {
	.name = "report",
	.usage = "report [--waste] [--format NAME] [-o FILE] DUMP | - | -p PID",
	.purpose = "Say what holds the memory of a dump or of a running JVM.",
	.flags = (const enum flag[]){ FLAG_PID, FLAG_CORE, FLAG_SYSROOT, FLAG_OUTPUT, FLAG_FORCE, FLAG_JOBS,
		FLAG_METHOD, FLAG_SAME_SECCOMP, FLAG_TIMEOUT, FLAG_FORMAT, FLAG_TOP, FLAG_WASTE, FLAG_VALUES,
		FLAG_NO_INDEX, FLAG_QUIET, FLAG_NONE },
	.help_of = {
		[FLAG_OUTPUT] = TEXT_OUTPUT_HELP,
		[FLAG_FORMAT] = REPORT_FORMAT_HELP,
	},
	.prints_text = true,
	.settle = settle,
	.run = run,
};
