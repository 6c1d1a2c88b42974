#include "mcp/tools.h"

#include "analysis/claim.h"
#include "base/phrase.h"
#include "diff/diff.h"
#include "inspect/answer.h"
#include "query/query.h"
#include "report/report.h"

#define MOST_ROWS 1000
#define LONGEST_TEXT (16 * MIB)

static struct heap_options claim_memory(const struct workshop *workshop)
{
	struct heap_options loading = { .graph = { .workers = workshop->options->workers,
						   .cancel = workshop->options->cancel },
					.index = workshop->options->index };
	analysis_claim_memory(ON_A_FILE, &loading);
	return loading;
}

// Call hprof_source_close in any case.
static struct error *open_dump(const struct workshop *workshop, const char *name,
			       char path[static PATH_MAX], struct hprof_source *source,
			       struct heap_input *ret)
{
	*source = (struct hprof_source){ .file = -1 };
	TRY(shelf_find(&workshop->shelf, name, path));
	struct error *error = hprof_source_open(path, workshop->options->cancel, source);
	*ret = (struct heap_input){ source->file, path, source->part_count };
	return error;
}

void workshop_close_heap(struct workshop *workshop)
{
	if (workshop->is_open) {
		inspection_close(&workshop->inspection);
		hprof_source_close(&workshop->source);
	}
	workshop->is_open = false;
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino &&
	       one->st_size == other->st_size && one->st_ctim.tv_sec == other->st_ctim.tv_sec &&
	       one->st_ctim.tv_nsec == other->st_ctim.tv_nsec;
}

static struct error *open_heap(struct workshop *workshop, const char *name)
{
	char path[PATH_MAX];
	struct stat status = { 0 };
	TRY(shelf_find(&workshop->shelf, name, path));
	if (stat(path, &status) == 0 && workshop->is_open &&
	    is_same_file(&status, &workshop->status))
		return NULL;
	workshop_close_heap(workshop);
	workshop->is_open = true;
	workshop->status = status;
	workshop->inspection =
		(struct inspection){ .hides_values = !workshop->options->shows_values };
	struct heap_options loading = claim_memory(workshop);
	struct heap_input input;
	struct error *error = open_dump(workshop, path, workshop->path, &workshop->source, &input);
	if (!error)
		error = inspection_open(&workshop->inspection, &input, &loading);
	if (error)
		workshop_close_heap(workshop);
	return error;
}

static struct error *list(struct workshop *workshop, const struct tool_call *call,
			  struct buffer *to)
{
	(void)call;
	return shelf_list(&workshop->shelf, workshop->options->cancel, to);
}

static struct error *report(struct workshop *workshop, const struct tool_call *call,
			    struct buffer *to)
{
	char path[PATH_MAX];
	struct hprof_source source;
	struct heap_input input;
	struct error *error = open_dump(workshop, call->texts[0], path, &source, &input);
	if (!error) {
		workshop_close_heap(workshop);
		bool shows_values = workshop->options->shows_values;
		struct report_options options = { claim_memory(workshop), FORMAT_TEXT, call->top,
						  shows_values, shows_values };
		struct report built;
		error = report_build(&input, &options, &built);
		if (!error)
			error = report_render(&built, FORMAT_TEXT, to);
		report_deinit(&built);
	}
	hprof_source_close(&source);
	return error;
}

static struct error *compare(struct workshop *workshop, const struct heap_input *inputs,
			     struct diff *diff)
{
	workshop_close_heap(workshop);
	diff->options.loading = claim_memory(workshop);
	TRY(diff_survey(diff, NEW_SIDE, &inputs[NEW_SIDE]));
	TRY(diff_read(diff, OLD_SIDE, &inputs[OLD_SIDE]));
	return diff_read(diff, NEW_SIDE, &inputs[NEW_SIDE]);
}

static struct error *diff(struct workshop *workshop, const struct tool_call *call,
			  struct buffer *to)
{
	char paths[SIDE_COUNT][PATH_MAX];
	struct hprof_source sources[SIDE_COUNT];
	struct heap_input inputs[SIDE_COUNT];
	struct diff found;
	struct error *error = NULL;
	diff_init(&found, &(struct diff_options){ .format = FORMAT_TEXT, .top = call->top });
	for (enum side side = 0; side < SIDE_COUNT; side++)
		error = error_first(error, open_dump(workshop, call->texts[side], paths[side],
						     &sources[side], &inputs[side]));
	if (!error)
		error = compare(workshop, inputs, &found);
	if (!error)
		error = diff_render(&found, to);
	diff_deinit(&found);
	for (enum side side = 0; side < SIDE_COUNT; side++)
		hprof_source_close(&sources[side]);
	return error;
}

static struct error *inspect(struct workshop *workshop, const struct tool_call *call,
			     struct buffer *to)
{
	struct inspection *inspection = &workshop->inspection;
	struct answer answer;
	TRY(open_heap(workshop, call->texts[0]));
	inspection->top = call->top;
	struct error *error = answer_find(inspection, call->texts[1], &answer);
	if (!error && !answer.error) {
		write_inspection_title(inspection, to);
		write_answer(inspection, &answer, to);
	}
	error = error_first(error, answer.error);
	answer.error = NULL;
	answer_deinit(&answer);
	return error;
}

static struct error *gather(void *context, const struct buffer *part)
{
	struct buffer *all = context;
	if (all->size > LONGEST_TEXT)
		return error_create(EXIT_FAILED, "ask for less", "the result has more than %s",
				    phrase_size(LONGEST_TEXT).text);
	buffer_append(all, part->bytes, part->size);
	return buffer_check(all);
}

static struct error *query(struct workshop *workshop, const struct tool_call *call,
			   struct buffer *to)
{
	TRY(query_check_build());
	TRY(open_heap(workshop, call->texts[0]));
	write_inspection_title(&workshop->inspection, to);
	return query_run(
		&workshop->inspection,
		&(struct query_request){ call->texts[1], FORMAT_TEXT, MOST_ROWS, { gather, to } });
}

static struct error *schema(struct workshop *workshop, const struct tool_call *call,
			    struct buffer *to)
{
	(void)workshop, (void)call;
	buffer_printf(
		to, "%s%s", QUERY_SCHEMA_HELP,
		"The columns of a class: SELECT * FROM fields WHERE class LIKE '%.Product'\n");
	return NULL;
}

#define DUMP_PARAMETER \
	{ \
		"dump", "The dump's path, as the tool list gives it." \
	}

const struct tool TOOLS[] = {
	{ "list", "List the JVM heap dumps that can be analysed.", .run = list },
	{ "report",
	  "Say what holds a dump's memory: a diagnosis, suspects with their chains from the GC "
	  "roots, classes and threads. Start here.",
	  { DUMP_PARAMETER },
	  true,
	  report },
	{ "diff",
	  "Say what grew and what shrank between two dumps of one program.",
	  { { "old", "The earlier dump's path." }, { "new", "The later dump's path." } },
	  true,
	  diff },
	{ "inspect",
	  "Show one object, collection, class or thread: fields, entries, referrers and chains.",
	  { DUMP_PARAMETER,
	    { "what", "An address such as 0x9c438120, a class, a path such as "
		      "com.example.Shop.sessions[\"key\"].cart, or: thread GLOB" } },
	  true,
	  inspect },
	{ "query",
	  "Run a SELECT on a dump, in which each class is a table; the tool schema tells more. It "
	  "gives up to 1,000 rows, and cuts a text after 200 characters.",
	  { DUMP_PARAMETER, { "sql", "In SQLite's dialect." } },
	  false,
	  query },
	{ "schema", "List the tables, columns and functions of the tool query.", .run = schema },
	{ 0 },
};
