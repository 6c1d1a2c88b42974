#include "cli/reporting.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/messages.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/summary.h"
#include "hprof/source.h"
#include "os/proc/headroom.h"
#include "report/report.h"

#define LEAST_BUFFERS_SIZE (6 * MIB)
#define MOST_BUFFERS_SIZE (32 * MIB)

static struct error *poll_limits(void *context)
{
	const struct reporting *reporting = context;
	TRY(signals_check("report"));
	return dump_check_timeout(&reporting->options->dump, reporting->started);
}

struct error *reporting_open(const struct options *options, const char *path, struct reporting *ret)
{
	*ret = (struct reporting){ .options = options,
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

struct error *reporting_emit(struct reporting *reporting, const struct buffer *text)
{
	if (reporting->to_file) {
		TRY(output_write(&reporting->output, text->bytes, text->size, &reporting->cancel));
		return output_commit(&reporting->output);
	}
	FILE *stream = options_occupy_stdout(reporting->options) ? stderr : stdout;
	if ((text->size && !fwrite(text->bytes, text->size, 1, stream)) || fflush(stream) != 0)
		return error_with_remedy(
			error_from_errno(EXIT_OUTPUT, errno, "cannot write the report"),
			"let the reader take all of it, or free some space");
	return NULL;
}

static uint64_t memory_for_graph(void)
{
	malloc_trim(0);
	uint64_t spare = headroom_own_memory();
	return subtract_or_zero(spare - spare / 8,
				min_u64(LEAST_BUFFERS_SIZE + spare / 16, MOST_BUFFERS_SIZE));
}

uint64_t reporting_claim_memory(void)
{
	process_offer_to_oom_killer(getpid());
	return memory_for_graph();
}

struct analysis_room reporting_room(void)
{
	return (struct analysis_room){ .memory = memory_for_graph(),
				       .object_cost = NODE_COST,
				       .reference_cost = EDGE_COST,
				       .class_cost = CLASS_COST };
}

static struct error *add_to_step_summary(const struct report *report)
{
	const char *path = getenv("GITHUB_STEP_SUMMARY");
	if (!path || !*path)
		return error_create(
			EXIT_OUTPUT, NULL,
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
		message_line("heapdump: warning: %s", error->cause);
	error_free(error);
}

static struct error *write_report(struct reporting *reporting, int dump, const char *source,
				  unsigned part_count)
{
	const struct options *options = reporting->options;
	enum format format = options->report.format;
	struct report_options wanted = { .workers = options->dump.workers,
					 .memory_limit = reporting_claim_memory() /
							 (reporting->is_beside_jvm ? 2 : 1),
					 .cancel = &reporting->cancel,
					 .format = format,
					 .top = options->report.top };
	struct report report;
	struct buffer text = { 0 };
	struct progress_line line = progress_start(options);
	progress_say(&line, "analysing");
	struct error *error = report_build(dump, source, &wanted, &report);
	progress_erase(&line);
	report.part_count = part_count;
	char warning[WARNING_SIZE];
	for (size_t i = 0; !error && report_warning(&report, i, warning); i++)
		message_line("heapdump: warning: %s: %s", source, warning);
	error = error ? error_with_context(error, "cannot report on %s", source)
		      : report_render(&report, format, &text);
	if (!error)
		error = reporting_emit(reporting, &text);
	if (!error && options->report.to_step_summary)
		warn_of(add_to_step_summary(&report));
	if (!error && report.truncated)
		error = error_with_context(graph_truncation(report.file_size),
					   "the report on %s is partial", source);
	buffer_deinit(&text);
	report_deinit(&report);
	return error;
}

struct error *reporting_write(struct reporting *reporting, int dump, const char *source)
{
	return write_report(reporting, dump, source, 0);
}

struct error *reporting_write_path(struct reporting *reporting, const char *path)
{
	struct hprof_source source;
	struct buffer name = { 0 };
	struct error *error = hprof_source_open(path, &reporting->cancel, &source);
	if (!error && source.member.size)
		buffer_printf(&name, "%s in ", buffer_text(&source.member));
	buffer_printf(&name, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
	error = error ? error_with_context(error, "cannot report on %s", buffer_text(&name))
		      : write_report(reporting, source.file, buffer_text(&name), source.part_count);
	hprof_source_close(&source);
	buffer_deinit(&name);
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
		error = spool ? reporting_write(&reporting, spool, name)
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
