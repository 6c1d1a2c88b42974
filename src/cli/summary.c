#include "cli/summary.h"

#include "base/clock.h"
#include "base/json.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/options/clashes.h"
#include "hprof/account.h"
#include "output/name.h"
#include "output/output.h"

#include <stdio.h>
#include <unistd.h>

#define JSON_SCHEMA 1

static void print_method(const struct dump_summary *summary)
{
	const struct decision *decision = &summary->decision;
	if (*decision->reason)
		message_line("  method   %s (%s)", METHOD_NAMES[decision->method],
			     decision->reason);
	else
		message_line("  method   %s", METHOD_NAMES[decision->method]);
	if (decision->condition.halted)
		message_line("  halted   outside a safepoint, since %s",
			     decision->condition.why_halted);
	// We did not see a pause that the JVM made for its own dump.
	const struct pauses *pauses = &summary->pauses;
	if (pauses->count == 1)
		message_line("  paused   %s", phrase_duration(pauses->total).text);
	else if (pauses->count)
		message_line("  paused   %s at the longest, and %s in all %s holds",
			     phrase_duration(pauses->longest).text,
			     phrase_duration(pauses->total).text, phrase_count(pauses->count).text);
	if (summary->forked_in_budget)
		message_line("  memory   %s more at the peak",
			     phrase_size(summary->extra_memory).text);
}

static void print_figures(const struct dump_summary *summary)
{
	message_line("  objects  %s, not counting %s classes; %s threads%s",
		     phrase_count(summary->objects).text, phrase_count(summary->classes).text,
		     phrase_count(summary->threads).text, summary->redacted ? ", redacted" : "");
	if (summary->compressed)
		message_line("  size     %s (%s uncompressed)",
			     phrase_size(summary->file_size).text,
			     phrase_size(summary->plain_size).text);
	else
		message_line("  size     %s", phrase_size(summary->file_size).text);
	print_method(summary);
	message_line("  total    %s", phrase_duration(summary->duration).text);
}

void summary_print(const struct dump_summary *summary, bool quiet)
{
	if (!quiet)
		print_figures(summary);
	if (summary->approximate_threads)
		message_line("  warning  the roots of running frames are approximate, in %s of %s "
			     "threads",
			     phrase_count(summary->approximate_threads).text,
			     phrase_count(summary->threads).text);
	if (summary->cut_arrays)
		message_line("  warning  arrays cut to the 4 GiB that an HPROF record holds: %s",
			     phrase_count(summary->cut_arrays).text);
}

const char *summary_file_name(const struct dump_summary *summary)
{
	return strcmp(summary->file, "-") ? summary->file : "standard output";
}

void summary_print_written(const struct dump_summary *summary, bool quiet)
{
	if (!quiet)
		message_line("heapdump: wrote %s", summary_file_name(summary));
	summary_print(summary, quiet);
}

void summary_print_method(const struct dump_summary *summary, bool quiet)
{
	if (!quiet) {
		message_line("heapdump: read JVM %d", summary->jvm.pid);
		print_method(summary);
	}
	summary_print(summary, true);
}

static void add_dump(struct json *json, const struct dump_summary *summary)
{
	json_text(json, "file", summary->file);
	json_unsigned(json, "objects", summary->objects);
	json_unsigned(json, "classes", summary->classes);
	json_unsigned(json, "threads", summary->threads);
	json_unsigned(json, "size", summary->file_size);
	json_unsigned(json, "uncompressed_size", summary->plain_size);
	json_decimal(json, "pause_ms", (double)summary->pauses.total / MILLISECOND);
	json_decimal(json, "longest_pause_ms", (double)summary->pauses.longest / MILLISECOND);
	json_unsigned(json, "holds", summary->pauses.count);
	json_unsigned_if(json, "extra_memory", summary->forked_in_budget, summary->extra_memory);
	json_decimal(json, "total_ms", (double)summary->duration / MILLISECOND);
	json_flag(json, "redacted", summary->redacted);
	json_text(json, "halted",
		  summary->decision.condition.halted ? summary->decision.condition.why_halted
						     : NULL);
	json_unsigned(json, "approximate_threads", summary->approximate_threads);
	json_unsigned(json, "cut_arrays", summary->cut_arrays);
}

static void add_crossing(struct json *json, const struct crossing *crossing)
{
	if (!json_open_if(json, "threshold", crossing->happened))
		return;
	json_text(json, "kind", crossing->kind == METRIC_HEAP ? "heap" : "memory");
	json_unsigned(json, "used", crossing->level.used);
	json_unsigned_or_null(json, "limit", crossing->level.limit);
	json_flag(json, "early", crossing->is_early);
	json_close(json, '}');
}

static void add_ending(struct json *json, const struct ending *ending)
{
	static const char *const keys[] = { [ENDING_UNKNOWN] = "unknown",
					    [ENDING_EXITED] = "exit",
					    [ENDING_SIGNALLED] = "signal",
					    [ENDING_OUT_OF_MEMORY] = "oom_kill" };
	if (!json_open_if(json, "ended", ending->kind != ENDING_NONE))
		return;
	json_text(json, "by", keys[ending->kind]);
	json_unsigned_if(json, "number", ending->number >= 0, (uint64_t)ending->number);
	json_unsigned_or_null(json, "heap_used", ending->heap_used);
	json_unsigned_or_null(json, "resident", ending->resident);
	json_unsigned_or_null(json, "limit", ending->limit);
	if (json_open_if(json, "charged", ending->split.own)) {
		json_unsigned(json, "jvm", ending->split.own);
		for (enum charge charge = 0; charge < CHARGE_COUNT; charge++)
			json_unsigned(json, CHARGE_KEYS[charge], ending->split.charges[charge]);
		json_close(json, '}');
	}
	json_close(json, '}');
}

static void add_jvm(struct json *json, const struct dump_summary *summary)
{
	enum method_choice method = summary->decision.method;
	json_open(json, NULL, '{');
	json_unsigned(json, "pid", (uint64_t)summary->jvm.pid);
	json_text(json, "main_class", summary->jvm.main_class);
	json_text(json, "jdk", summary->jvm.release);
	json_text(json, "collector", summary->jvm.collector);
	if (json_open_if(json, "out_of_memory", summary->event.happened)) {
		json_text(json, "kind", OOM_KIND_KEYS[summary->event.kind]);
		json_text(json, "message", summary_oom_message(summary));
		json_close(json, '}');
	}
	add_crossing(json, &summary->crossing);
	add_ending(json, &summary->ending);
	json_text(json, "method", method == METHOD_AUTO ? NULL : METHOD_NAMES[method]);
	json_text(json, "reason", summary->decision.reason);
	if (json_open_if(json, "dump", summary->done)) {
		add_dump(json, summary);
		json_close(json, '}');
	}
	if (json_open_if(json, "error", summary->status != EXIT_DONE)) {
		json_unsigned(json, "exit_status", summary->status);
		json_text(json, "cause", summary->cause);
		json_text(json, "remedy", summary->remedy);
		json_close(json, '}');
	}
	json_close(json, '}');
}

static bool goes_to_file(const struct options *options)
{
	return options->json && strcmp(options->json, "-") != 0;
}

static struct error *blame_json(struct error *error)
{
	return error ? error_with_remedy(error, "give --json a file that you can write") : NULL;
}

static struct error *make_directories(const struct options *options)
{
	return options->command->creates_directories ? output_name_make_directories(options->json)
						     : NULL;
}

struct error *summary_check_json(const struct options *options)
{
	if (!goes_to_file(options))
		return NULL;
	TRY(make_directories(options));
	TRY(clashes_check(options)); // in those directories too
	return blame_json(output_check(options->json, true));
}

static struct error *write_text(const struct options *options, struct buffer *text)
{
	TRY(buffer_check(text));
	if (!goes_to_file(options)) {
		fputs(buffer_text(text), stdout);
		return NULL;
	}
	struct output output;
	TRY(make_directories(options));
	TRY(blame_json(output_open(options->json, true, NULL, &output)));
	struct error *error = output_write(&output, text->bytes, text->size, NULL);
	if (!error)
		error = output_commit(&output);
	output_close(&output);
	return error;
}

struct error *summary_write_json(const struct options *options, int exit_status,
				 const struct dump_summary *jvms, size_t count)
{
	if (!options->json)
		return NULL;
	for (size_t i = 0; i < count; i++)
		if (jvms[i].done)
			TRY(clashes_check_dump(options, jvms[i].file));
	struct json json = { 0 };
	json_open(&json, NULL, '{');
	json_unsigned(&json, "schema", JSON_SCHEMA);
	json_text(&json, "command", options->command->name);
	json_unsigned(&json, "exit_status", (uint64_t)exit_status);
	json_open(&json, "jvms", '[');
	for (size_t i = 0; i < count; i++)
		add_jvm(&json, &jvms[i]);
	json_close(&json, ']');
	json_close(&json, '}');
	struct error *error = write_text(options, &json.text);
	buffer_deinit(&json.text);
	return error;
}
