#include "cli/heaps.h"

#include <unistd.h>

#include "cli/commands.h"
#include "cli/indexes.h"
#include "cli/messages.h"
#include "cli/options/values.h"
#include "cli/progress.h"
#include "cli/summary.h"

struct error *heaps_choose(struct options *options)
{
	const char **input = &options->report.input;
	TRY(indexes_choose(options));
	if (options->jvm || options->dump.core)
		return NULL;
	*input = "-";
	if (*options->words)
		TRY(parse_path("the dump", *options->words++, input));
	if (options->dump.method != METHOD_AUTO)
		return error_create(EXIT_USAGE, "leave it out", "--method goes only with -p");
	if (is_number(*input) && access(*input, F_OK) != 0)
		return error_with_remedy(
			error_create(EXIT_FAILED, NULL, "there is no file %s", *input),
			"for the JVM with that pid, use `heapdump %s -p %s`",
			options->command->name, *input);
	return NULL;
}

// The JVM is let go before the analysis takes its memory.
static struct error *dump_jvm(const struct options *options, struct heap_needs needs,
			      struct heap_source *to)
{
	struct dump_options dump = options->dump;
	int spool = 0;
	dump.level = 1;
	dump.spool = &spool;
	dump.spool_has_values = needs.values;
	dump.analysis = needs.whole_graph ? analysis_foresee_cost() : (struct analysis_cost){ 0 };
	struct dump_summary summary;
	struct error *error = progress_run_dump(dump, options, &summary);
	to->opened.file = spool > 0 ? spool : -1;
	buffer_printf(&to->name, "JVM %d", summary.jvm.pid);
	if (!error)
		summary_print_method(&summary, options->quiet);
	return error;
}

static struct error *open_file(const char *path, const char *verb, const struct cancel *cancel,
			       struct heap_source *to)
{
	struct error *error = hprof_source_open(path, cancel, &to->opened);
	if (!error && to->opened.member.size)
		buffer_printf(&to->name, "%s in ", buffer_text(&to->opened.member));
	buffer_printf(&to->name, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
	return error ? error_with_context(error, "cannot %s %s", verb, buffer_text(&to->name))
		     : NULL;
}

struct error *heaps_open(const struct options *options, const char *path, struct heap_needs needs,
			 const char *verb, const struct cancel *cancel, struct heap_source *ret)
{
	*ret = (struct heap_source){ 0 };
	TRY(path ? open_file(path, verb, cancel, ret) : dump_jvm(options, needs, ret));
	ret->input = (struct heap_input){ ret->opened.file, buffer_text(&ret->name),
					  ret->opened.part_count };
	return NULL;
}

void heaps_close(struct heap_source *source)
{
	hprof_source_close(&source->opened);
	buffer_deinit(&source->name);
}

struct heap_options heaps_claim_memory(const struct options *options, const struct cancel *cancel,
				       bool is_beside_jvm)
{
	struct heap_options loading = { .graph = { .workers = options->dump.workers,
						   .cancel = cancel },
					.index = indexes_options(options) };
	analysis_claim_memory(is_beside_jvm	      ? BESIDE_A_GROWING_JVM
			      : options->report.input ? ON_A_FILE
						      : AFTER_A_DUMP,
			      &loading);
	return loading;
}

void heaps_warn(const struct heap_file *file)
{
	char warning[WARNING_SIZE];
	for (size_t i = 0; heap_file_warning(file, i, warning); i++)
		message_line("heapdump: warning: %s: %s", file->name, warning);
}

struct error *heaps_check_whole(const struct heap_file *file, const char *result)
{
	return file->truncated ? error_with_context(graph_truncation(file->size),
						    "the %s %s is partial", result, file->name)
			       : NULL;
}
