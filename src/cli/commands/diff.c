// heapdump diff OLD NEW
#include "cli/commands.h"

#include "cli/heaps.h"
#include "cli/messages.h"
#include "cli/options/choices.h"
#include "cli/options/values.h"
#include "cli/progress.h"
#include "cli/reporting.h"
#include "cli/signals.h"
#include "diff/diff.h"

typedef struct error *diff_pass(struct diff *diff, enum side side, const struct heap_input *input);

static struct error *read_side(struct reporting *reporting, struct diff *diff, enum side side,
			       const struct heap_source *source, diff_pass *pass)
{
	struct progress_line line = progress_start(reporting->options);
	progress_say(&line, side == OLD_SIDE ? "analysing the old heap" : "analysing the new heap");
	diff->options.loading = heaps_claim_memory(reporting->options, &reporting->cancel, false);
	struct error *error = pass(diff, side, &source->input);
	progress_erase(&line);
	return error ? error_with_context(error, "cannot compare %s", source->input.name) : NULL;
}

static struct error *compare(struct reporting *reporting, struct diff *diff,
			     struct heap_source *sources)
{
	const struct options *options = reporting->options;
	const char *paths[SIDE_COUNT] = { options->diff.old, options->report.input };
	struct heap_needs needs = { .whole_graph = true };
	// A wrong name is told at once, and a JVM is touched only when all else has gone well.
	for (enum side side = 0; side < SIDE_COUNT && paths[side]; side++)
		TRY(heaps_open(options, paths[side], needs, "compare", &reporting->cancel,
			       &sources[side]));
	if (!paths[NEW_SIDE]) {
		TRY(read_side(reporting, diff, OLD_SIDE, &sources[OLD_SIDE], diff_survey));
		TRY(heaps_open(options, NULL, needs, "compare", &reporting->cancel,
			       &sources[NEW_SIDE]));
	}
	TRY(read_side(reporting, diff, NEW_SIDE, &sources[NEW_SIDE], diff_survey));
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		TRY(read_side(reporting, diff, side, &sources[side], diff_read));
		heaps_warn(&diff->files[side]);
	}
	struct buffer text = { 0 };
	struct error *error = diff_render(diff, &text);
	if (!error)
		error = reporting_emit(reporting, &text);
	buffer_deinit(&text);
	TRY(error);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		TRY(heaps_check_whole(&diff->files[side], "comparison with"));
	if (!options->diff.has_limit || diff_growth(diff) <= 0 ||
	    (uint64_t)diff_growth(diff) <= options->diff.limit)
		return NULL;
	return error_create(EXIT_GREW, "see what grew in the comparison, or raise --fail-over",
			    "the reachable heap grew by %s, which is more than %s",
			    phrase_size((uint64_t)diff_growth(diff)).text,
			    phrase_size(options->diff.limit).text);
}

static struct error *run(const struct options *options, int *exit_status)
{
	*exit_status = EXIT_DONE;
	struct reporting reporting;
	signals_install();
	TRY(reporting_open(options, options->report.path, &reporting));
	struct diff diff;
	struct heap_source sources[SIDE_COUNT] = { { .opened.file = -1 }, { .opened.file = -1 } };
	diff_init(&diff, &(struct diff_options){ .format = options->report.format,
						 .top = options->report.top });
	struct error *error = compare(&reporting, &diff, sources);
	diff_deinit(&diff);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		heaps_close(&sources[side]);
	reporting_close(&reporting);
	return error;
}

static struct error *settle(struct options *options)
{
	size_t count = options->jvm || options->dump.core ? 1 : 0;
	for (char **word = options->words; *word; word++)
		count++;
	if (count != SIDE_COUNT)
		return error_create(EXIT_USAGE,
				    "name the old dump, and then the new one or a JVM with -p",
				    "a comparison is of two heaps");
	TRY(parse_path("the old dump", *options->words++, &options->diff.old));
	TRY(heaps_choose(options));
	const char *later = options->report.input;
	if (later && strcmp(later, "-") == 0 && strcmp(options->diff.old, "-") == 0)
		return error_create(EXIT_USAGE, "name a file for the other",
				    "only one dump can come from standard input");
	TRY(choose_source(options, false));
	return choose_text(options, REPORT_FORMATS, later ? "diff-%t" : "diff-%p-%t");
}

const struct command DIFF_COMMAND = {
	.name = "diff",
	.usage = "diff [--fail-over SIZE] [-o FILE] OLD NEW | OLD -p PID",
	.purpose = "Say what grew and what shrank between two dumps.",
	.details = "With --fail-over, the exit status is 7 if the heap grew by more.",
	.flags = (const enum flag[]){ FLAG_PID, FLAG_CORE, FLAG_SYSROOT, FLAG_OUTPUT, FLAG_FORCE, FLAG_JOBS,
		FLAG_METHOD, FLAG_SAME_SECCOMP, FLAG_TIMEOUT, FLAG_FORMAT, FLAG_TOP, FLAG_FAIL_OVER,
		FLAG_NO_INDEX, FLAG_QUIET, FLAG_NONE },
	.help_of = {
		[FLAG_OUTPUT] = TEXT_OUTPUT_HELP,
		[FLAG_FORMAT] = REPORT_FORMAT_HELP,
		[FLAG_TOP] = "list N holders and classes, however small their change",
	},
	.prints_text = true,
	.settle = settle,
	.run = run,
};
