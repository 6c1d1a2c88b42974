// heapdump -p PID, and heapdump --core FILE
#include "cli/commands.h"

#include <unistd.h>

#include "cli/progress.h"
#include "cli/reporting.h"
#include "cli/signals.h"
#include "cli/summary.h"

struct error *command_dump(const struct options *options)
{
	TRY(summary_check_json(options));
	struct dump_options dump = options->dump;
	int spool = 0;
	dump.spool = options->report.wanted ? &spool : NULL;
	signals_install();
	struct dump_summary summary;
	struct error *error = progress_run_dump(&dump, options->quiet, &summary);
	if (!error)
		summary_print_written(&summary, options->quiet);
	error = error_first(error, summary_write_json(options, (int)summary.status, &summary, 1));
	if (!error && options->report.wanted)
		reporting_follow_dump(options, &summary, spool);
	if (spool > 0)
		close(spool);
	return error;
}
