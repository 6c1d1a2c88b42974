#include "dump/request.h"

#include "base/clock.h"
#include "base/text.h"

const char *const METHOD_NAMES[] = { "auto", "fork", "protect", "freeze", "jvm", "core" };

void dump_summary_set_error(struct dump_summary *summary, const struct error *error)
{
	summary->status = error ? error->status : EXIT_DONE;
	summary->is_premature = error && error->is_premature;
	TEXT_COPY(summary->cause, error ? error->cause : "");
	TEXT_COPY(summary->remedy, error && error->remedy ? error->remedy : "");
}

struct error *dump_check_timeout(const struct dump_options *options, uint64_t started)
{
	if (!options->timeout || clock_now() - started <= options->timeout)
		return NULL;
	return error_create(EXIT_TIMEOUT, "allow more time with --timeout", "timed out after %g s",
			    (double)options->timeout / SECOND);
}
