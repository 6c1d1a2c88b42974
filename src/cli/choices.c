#include "cli/choices.h"

#include "base/text.h"
#include "cli/clashes.h"
#include "cli/values.h"
#include "target/cgroup.h"

#define DEFAULT_LEVEL 6

static void choose_defaults(struct dump_options *dump, bool needs_path)
{
	if (dump->level < 0)
		dump->level =
			dump->path && text_ends_with(dump->path, ".hprof") ? 0 : DEFAULT_LEVEL;
	if (!dump->path && needs_path)
		dump->path = dump->level ? DEFAULT_PATH ".gz" : DEFAULT_PATH;
	if (!dump->workers)
		dump->workers = (unsigned)min_u64(cgroup_own_cpus(), MAX_WORKERS);
}

static struct error *check_source(const struct dump_options *dump)
{
	if (dump->core && (dump->pid || dump->all || dump->method != METHOD_AUTO))
		return error_create(EXIT_USAGE, "leave one of them out",
				    "--core does not go with -p, --all or --method");
	if (dump->sysroot && !dump->core)
		return error_create(EXIT_USAGE,
				    "leave it out: a running JVM's files are found through /proc",
				    "--sysroot goes only with --core");
	if (dump->all && dump->method != METHOD_AUTO && dump->method != METHOD_JVM)
		return error_create(EXIT_USAGE, "leave --method out", "--all needs the method jvm");
	if (dump->all && dump->redact && dump->method != METHOD_JVM)
		return error_create(EXIT_USAGE, "add --method jvm to accept that",
				    "--all puts the unredacted dump on disk for a moment");
	return NULL;
}

static const struct format_rule {
	const char *name, *ending;
	bool for_report, for_leaks;
} formats[] = {
	[FORMAT_TEXT] = { "text", ".txt", true, true },
	[FORMAT_JSON] = { "json", ".json", true, true },
	[FORMAT_MARKDOWN] = { "markdown", ".md", true, false },
	[FORMAT_HTML] = { "html", ".html", true, false },
	[FORMAT_COLLAPSED] = { "collapsed", ".collapsed", false, true },
	[FORMAT_JFR] = { "jfr", ".jfr", false, true },
};

// For `report` and `leaks`, -o names the report.
static struct error *settle_format(struct options *options)
{
	struct report_choice *report = &options->report;
	if (options->command >= COMMAND_REPORT) {
		report->path = options->dump.path;
		options->dump.path = options->leaks.dump_path;
	} else if (!report->wanted && (report->format_name || report->top)) {
		return error_create(EXIT_USAGE, "add --report",
				    "--format and --top go only with a report");
	}
	const char *names[COUNT_OF(formats) + 1] = { 0 };
	enum format allowed[COUNT_OF(formats)];
	unsigned count = 0, word;
	for (enum format format = 0; format < COUNT_OF(formats); format++) {
		if (!(options->command == COMMAND_LEAKS ? formats[format].for_leaks
							: formats[format].for_report))
			continue;
		if (report->path && text_ends_with(report->path, formats[format].ending))
			report->format = format;
		allowed[count] = format;
		names[count++] = formats[format].name;
	}
	if (report->format_name) {
		TRY(parse_word("--format", report->format_name, names, &word));
		report->format = allowed[word];
	}
	if (options->command == COMMAND_RUN && report->format == FORMAT_HTML)
		return error_create(EXIT_USAGE, "run `heapdump report -o FILE.html` on each dump",
				    "--format html does not go with run");
	return NULL;
}

static struct error *settle_leaks(const struct options *options)
{
	const struct dump_options *dump = &options->dump;
	const char *path = options->report.path ? options->report.path : "-";
	if (!dump->path && (dump->level >= 0 || dump->redact))
		return error_create(EXIT_USAGE, "add --dump FILE",
				    "-z and --redact go only with a dump");
	if (dump->path && strcmp(dump->path, path) == 0)
		return error_create(EXIT_USAGE, "give each a file of its own",
				    "--dump and -o name the same place");
	return NULL;
}

static struct error *settle_report(struct options *options)
{
	struct report_choice *report = &options->report;
	struct dump_options *dump = &options->dump;
	if (*options->command_line)
		TRY(parse_path("the dump", *options->command_line++, &report->input));
	else if (!dump->pid && !dump->core)
		report->input = "-";
	if (*options->command_line || (report->input && (dump->pid || dump->core)))
		return error_create(EXIT_USAGE, "name one file, or one JVM with -p",
				    "a report is on one heap");
	if (report->input && dump->method != METHOD_AUTO)
		return error_create(EXIT_USAGE, "leave it out", "--method goes only with -p");
	return NULL;
}

static struct error *check_whole(const struct options *options)
{
	const char *word = options->command_line[0];
	if (options->command == COMMAND_RUN) {
		if (strcmp(options->dump.path, "-") == 0)
			return error_create(
				EXIT_USAGE, "name a file",
				"-o - does not go with run: standard output is the command's");
		return word ? NULL
			    : error_create(EXIT_USAGE, "give one, as in `heapdump run -- mvn test`",
					   "there is no command to run");
	}
	if (word)
		return error_create(EXIT_USAGE, "name the JVM with -p and the file with -o",
				    "unexpected argument '%s'", word);
	if ((options->command == COMMAND_DUMP || options->command == COMMAND_LEAKS) &&
	    !options->dump.pid && !options->dump.core)
		return error_create(EXIT_USAGE, "name one with -p PID; `heapdump check` lists them",
				    "no JVM was named");
	if (options->json && strcmp(options->json, options->dump.path) == 0)
		return error_create(EXIT_USAGE, "give --json a file of its own",
				    "--json and -o name the same place");
	return NULL;
}

struct error *choices_settle(struct options *options)
{
	TRY(settle_format(options));
	if (options->command == COMMAND_REPORT)
		TRY(settle_report(options));
	if (options->command == COMMAND_LEAKS)
		TRY(settle_leaks(options));
	choose_defaults(&options->dump, options->command < COMMAND_REPORT);
	TRY(check_source(&options->dump));
	TRY(check_whole(options));
	return clashes_check(options);
}
