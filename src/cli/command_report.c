// heapdump report FILE, and heapdump report -p PID
#include "cli/commands.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/choices.h"
#include "cli/progress.h"
#include "cli/reporting.h"
#include "cli/signals.h"
#include "cli/summary.h"
#include "cli/values.h"

// By way of a dump, so the JVM is let go before the analysis takes its memory.
static struct error *report_on_jvm(struct reporting *reporting)
{
	const struct options *options = reporting->options;
	struct dump_options dump = options->dump;
	int spool = 0;
	dump.level = 1;
	dump.spool = &spool;
	dump.analysis = reporting_room();
	struct dump_summary summary;
	struct error *error = progress_run_dump(dump, options, &summary);
	char source[sizeof(summary.jvm.main_class) + 32];
	snprintf(source, sizeof(source), "JVM %d", summary.jvm.pid);
	if (!error) {
		summary_print_method(&summary, options->quiet);
		error = reporting_write(reporting, spool, source);
	}
	if (spool > 0)
		close(spool);
	return error;
}

static struct error *run(const struct options *options, int *exit_status)
{
	*exit_status = EXIT_DONE;
	struct reporting reporting;
	signals_install();
	TRY(reporting_open(options, options->report.path, &reporting));
	struct error *error = options->report.input
				      ? reporting_write_path(&reporting, options->report.input)
				      : report_on_jvm(&reporting);
	reporting_close(&reporting);
	return error;
}

static struct error *choose_input(struct options *options)
{
	const char **input = &options->report.input;
	bool has_jvm = options->jvm || options->dump.core;
	if (*options->words)
		TRY(parse_path("the dump", *options->words++, input));
	else if (!has_jvm)
		*input = "-";
	if (*options->words || (*input && has_jvm))
		return error_create(EXIT_USAGE, "name one file, or one JVM with -p",
				    "a report is on one heap");
	if (*input && options->dump.method != METHOD_AUTO)
		return error_create(EXIT_USAGE, "leave it out", "--method goes only with -p");
	if (*input && is_number(*input) && access(*input, F_OK) != 0)
		return error_with_remedy(
			error_create(EXIT_FAILED, NULL, "there is no file %s", *input),
			"for the JVM with that pid, use `heapdump report -p %s`", *input);
	return NULL;
}

static struct error *settle(struct options *options)
{
	TRY(choose_input(options));
	TRY(choose_source(options, false));
	return choose_text(options, REPORT_FORMATS,
			   options->report.input ? "report-%t" : "report-%p-%t");
}

const struct command REPORT_COMMAND = {
	.name = "report",
	.usage = "report [--format NAME] [--top N] [-o FILE] DUMP | - | -p PID",
	.purpose = "Say what holds the memory of a dump or of a running JVM.",
	.flags = (const enum flag[]){ FLAG_PID, FLAG_CORE, FLAG_SYSROOT, FLAG_OUTPUT, FLAG_FORCE, FLAG_JOBS,
		FLAG_METHOD, FLAG_TIMEOUT, FLAG_FORMAT, FLAG_TOP, FLAG_QUIET, FLAG_NONE },
	.help_of = {
		[FLAG_OUTPUT] = "a file or a directory (default: standard output);\n%p is the pid and %t the time",
		[FLAG_FORMAT] = "text, json, markdown or html\n(default: by the ending of -o, or text)",
	},
	.prints_text = true,
	.settle = settle,
	.run = run,
};
