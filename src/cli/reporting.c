#include "cli/reporting.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/heaps.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/summary.h"
#include "report/report.h"

static struct error *poll_limits(void *context)
{
	const struct reporting *reporting = context;
	TRY(signals_check(reporting->result));
	return dump_check_timeout(&reporting->options->dump, reporting->started);
}

struct error *reporting_open(const struct options *options, const char *path, struct reporting *ret)
{
	*ret = (struct reporting){ .options = options,
				   .result = "report",
				   .started = clock_now(),
				   .cancel = { .poll = poll_limits, .context = ret },
				   .to_file = path && strcmp(path, "-") != 0 };
	return ret->to_file ? output_open(path, options->dump.replace, &ret->cancel, &ret->output)
			    : NULL;
}

void reporting_close(struct reporting *reporting)
{
	if (reporting->to_file)
		output_close(&reporting->output);
}

struct error *reporting_write(struct reporting *reporting, const struct buffer *text)
{
	if (reporting->to_file)
		return text->size ? output_write(&reporting->output, text->bytes, text->size,
						 &reporting->cancel)
				  : NULL;
	FILE *stream = options_occupy_stdout(reporting->options) ? stderr : stdout;
	if ((text->size && !fwrite(text->bytes, text->size, 1, stream)) || fflush(stream) != 0)
		return error_with_remedy(
			error_from_errno(EXIT_OUTPUT, errno, "cannot write the report"),
			"let the reader take all of it, or free some space");
	return NULL;
}

struct error *reporting_emit(struct reporting *reporting, const struct buffer *text)
{
	TRY(reporting_write(reporting, text));
	return reporting->to_file ? output_commit(&reporting->output) : NULL;
}

static struct error *add_to_step_summary(const struct report *report)
{
	const char *path = getenv("GITHUB_STEP_SUMMARY");
	if (!path || !*path)
		return error_create(
			EXIT_OUTPUT, "leave --step-summary out, but under GitHub Actions",
			"there is no step summary, since GITHUB_STEP_SUMMARY is not set");
	struct buffer text = { 0 };
	struct error *error = report_render(report, FORMAT_MARKDOWN, &text);
	int file =
		error ? -1 : open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC, 0666);
	if (!error && (file < 0 || write(file, text.bytes, text.size) != (ssize_t)text.size))
		error = error_from_errno(EXIT_OUTPUT, errno, "cannot add to the step summary %s",
					 path);
	if (file >= 0)
		close(file);
	buffer_deinit(&text);
	return error;
}

// Takes `error`, which may be NULL.
static void warn_of(struct error *error)
{
	if (error)
		message_warning(error);
	error_free(error);
}

static struct error *write_report(struct reporting *reporting, const struct heap_input *input)
{
	const struct options *options = reporting->options;
	struct report_options wanted = { .loading = heaps_claim_memory(options, &reporting->cancel,
								       reporting->is_beside_jvm),
					 .format = options->report.format,
					 .top = options->report.top,
					 .with_waste = options->report.with_waste,
					 .with_values = options->report.with_values,
					 .needs_all = reporting->is_beside_jvm };
	struct report report;
	struct buffer text = { 0 };
	struct progress_line line = progress_start(options);
	progress_say(&line, "analysing");
	struct error *error = report_build(input, &wanted, &report);
	progress_erase(&line);
	if (!error)
		heaps_warn(&report.file);
	error = error ? error_with_context(error, "cannot report on %s", input->name)
		      : report_render(&report, wanted.format, &text);
	if (!error)
		error = reporting_emit(reporting, &text);
	if (!error && options->report.to_step_summary)
		warn_of(add_to_step_summary(&report));
	if (!error)
		error = heaps_check_whole(&report.file, "report on");
	if (!error && report.only_classes)
		error = error_with_context(error_copy(report.only_classes),
					   "the report on %s has only its classes", input->name);
	buffer_deinit(&text);
	report_deinit(&report);
	return error;
}

struct error *reporting_write_path(struct reporting *reporting, const char *path)
{
	const struct options *options = reporting->options;
	struct heap_source source;
	struct error *error = heaps_open(
		options, path, (struct heap_needs){ .values = options->report.with_waste },
		"report on", &reporting->cancel, &source);
	if (!error)
		error = write_report(reporting, &source.input);
	heaps_close(&source);
	return error;
}

void reporting_follow_dump(const struct options *options, const struct dump_summary *summary,
			   int spool)
{
	struct reporting reporting;
	struct error *error = reporting_open(options, NULL, &reporting);
	const char *name = summary_file_name(summary);
	if (!error && !summary->streamed)
		error = reporting_write_path(&reporting, summary->file);
	else if (!error)
		error = spool ? write_report(&reporting, &(struct heap_input){ spool, name })
			      : error_create(EXIT_FAILED, "name a file with -o",
					     "cannot report on %s: it is a pipe or device", name);
	reporting_close(&reporting);
	if (error)
		message_error(error);
	error_free(error);
	signals_deliver();
}

bool reporting_try_beside_jvm(const struct options *options, const struct dump_summary *summary)
{
	struct reporting reporting;
	struct error *error = reporting_open(options, NULL, &reporting);
	reporting.is_beside_jvm = true;
	if (!error && !summary->streamed)
		error = reporting_write_path(&reporting, summary->file);
	reporting_close(&reporting);
	error_discard(error);
	return !error && !summary->streamed;
}
