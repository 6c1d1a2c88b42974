// heapdump report FILE, and heapdump report -p PID
#include "cli/commands.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/progress.h"
#include "cli/reporting.h"
#include "cli/signals.h"
#include "cli/summary.h"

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
	struct error *error = progress_run_dump(&dump, options->quiet, &summary);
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

struct error *command_report(const struct options *options)
{
	struct reporting reporting;
	signals_install();
	TRY(reporting_open(options, options->report.path, &reporting));
	struct error *error = options->report.input
				      ? reporting_write_path(&reporting, options->report.input)
				      : report_on_jvm(&reporting);
	reporting_close(&reporting);
	return error;
}
