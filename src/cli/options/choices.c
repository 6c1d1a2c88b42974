#include "cli/options/choices.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/jvms.h"
#include "cli/options/values.h"
#include "os/proc/cgroup.h"
#include "output/name.h"
#include "output/output.h"

#define DEFAULT_LEVEL 6
#define DUMP_STEM "heapdump-%p-%t"

// The first ending is the usual one. --format takes the endings too.
static const struct format_words {
	const char *name, *endings[2];
} format_words[] = {
	[FORMAT_TEXT] = { "text", { "txt" } },
	[FORMAT_JSON] = { "json", { "json" } },
	[FORMAT_MARKDOWN] = { "markdown", { "md", "markdown" } },
	[FORMAT_HTML] = { "html", { "html", "htm" } },
	[FORMAT_COLLAPSED] = { "collapsed", { "collapsed" } },
	[FORMAT_JFR] = { "jfr", { "jfr" } },
	[FORMAT_CSV] = { "csv", { "csv" } },
};

struct error *choose_jvm_by_word(struct options *options)
{
	if (*options->words && !options->jvm && !options->dump.core && is_number(*options->words))
		options->jvm = *options->words++;
	if (!*options->words)
		return NULL;
	struct error *error = error_create(EXIT_USAGE, "name the JVM with -p and the file with -o",
					   "unexpected argument '%s'", *options->words);
	struct stat status;
	return !options->jvm && !options->dump.core && stat(*options->words, &status) == 0 &&
			       S_ISREG(status.st_mode)
		       ? error_with_remedy(error, "to read that dump, use `heapdump report %s`",
					   *options->words)
		       : error;
}

static struct error *check_source(const struct options *options)
{
	const struct dump_options *dump = &options->dump;
	if (dump->core && (options->jvm || dump->all || dump->method != METHOD_AUTO))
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

struct error *choose_source(struct options *options, bool required)
{
	struct dump_options *dump = &options->dump;
	TRY(check_source(options));
	if (required && !options->jvm && !dump->core)
		return error_create(EXIT_USAGE, "name one with -p PID; `heapdump check` lists them",
				    "no JVM was named");
	if (!dump->workers)
		dump->workers = (unsigned)min_u64(cgroup_own_cpus(), MAX_WORKERS);
	dump->name_time = time(NULL);
	return options->jvm ? jvms_find(options->jvm, &dump->pid) : NULL;
}

static const char *ending_of(const char *path)
{
	const char *dot = path ? strrchr(path, '.') : NULL;
	return dot ? dot + 1 : "";
}

static struct error *keep_name(const char *name, char storage[static PATH_MAX], const char **ret)
{
	if (strlen(name) >= PATH_MAX)
		return error_with_remedy(
			error_from_errno(EXIT_OUTPUT, ENAMETOOLONG, "cannot write %s", name),
			"choose a shorter name");
	text_copy(storage, PATH_MAX, name);
	*ret = storage;
	return NULL;
}

// Adds the default name to a `*path` that names a directory.
static struct error *complete(const char **path, const char *stem, const char *ending,
			      char storage[static PATH_MAX])
{
	struct stat status;
	bool has_slash = text_ends_with(*path, "/");
	if (!has_slash &&
	    (strcmp(*path, "-") == 0 || stat(*path, &status) != 0 || !S_ISDIR(status.st_mode)))
		return NULL;
	struct buffer name = { 0 };
	buffer_printf(&name, "%s%s%s.%s", *path, has_slash ? "" : "/", stem, ending);
	struct error *error =
		error_first(buffer_check(&name), keep_name(buffer_text(&name), storage, path));
	buffer_deinit(&name);
	return error;
}

// Where there is no one JVM, it is our own.
static pid_t pid_for_names(const struct dump_options *dump)
{
	if (!dump->core)
		return dump->pid ? dump->pid : getpid();
	struct core core;
	error_discard(core_open(dump->core, dump->sysroot, &core));
	pid_t pid = core.pid;
	core_close(&core);
	return pid;
}

// For an output that is no dump, and so is written once.
static struct error *settle_name(const struct dump_options *dump, const char **path,
				 const char *stem, const char *ending,
				 char storage[static PATH_MAX])
{
	if (!*path)
		return NULL;
	TRY(complete(path, stem, ending, storage));
	char *expanded;
	TRY(output_name_expand(*path, strstr(*path, "%p") ? pid_for_names(dump) : 0,
			       dump->name_time, &expanded));
	struct error *error = keep_name(expanded, storage, path);
	free(expanded);
	return error;
}

struct error *choose_dump(struct options *options, bool required)
{
	struct dump_options *dump = &options->dump;
	if (dump->level < 0)
		dump->level = strcasecmp(ending_of(dump->path), "hprof") == 0 ? 0 : DEFAULT_LEVEL;
	if (dump->path)
		TRY(complete(&dump->path, DUMP_STEM, dump->level ? "hprof.gz" : "hprof",
			     options->names.dump));
	else if (required)
		dump->path = dump->level ? DUMP_STEM ".hprof.gz" : DUMP_STEM ".hprof";
	dump->total_pattern = dump->path;
	return settle_name(dump, &options->json, DUMP_STEM, "json", options->names.json);
}

static bool is_ending_of(const struct format_words *format, const char *word)
{
	for (size_t i = 0; i < COUNT_OF(format->endings) && format->endings[i]; i++)
		if (strcasecmp(word, format->endings[i]) == 0)
			return true;
	return false;
}

static struct error *choose_format(struct report_choice *report, unsigned formats)
{
	const char *names[COUNT_OF(format_words) + 1] = { 0 };
	const char *word = report->format_name ? report->format_name : ending_of(report->path);
	enum format allowed[COUNT_OF(format_words)];
	unsigned count = 0, index;
	for (enum format format = 0; format < COUNT_OF(format_words); format++) {
		if (!(formats >> format & 1))
			continue;
		if (is_ending_of(&format_words[format], word)) {
			report->format = format;
			return NULL;
		}
		allowed[count] = format;
		names[count++] = format_words[format].name;
	}
	if (!report->format_name)
		return NULL;
	TRY(parse_word("--format", word, names, &index));
	report->format = allowed[index];
	return NULL;
}

struct error *choose_text(struct options *options, unsigned formats, const char *stem)
{
	struct report_choice *report = &options->report;
	if (stem) {
		report->path = options->dump.path;
		options->dump.path = NULL;
	} else if (!report->wanted && (report->format_name || report->top)) {
		return error_create(EXIT_USAGE, "add --report",
				    "--format and --top go only with a report");
	}
	TRY(choose_format(report, formats));
	return settle_name(&options->dump, &report->path, stem,
			   format_words[report->format].endings[0], options->names.report);
}

struct error *choose_many_dumps(struct options *options)
{
	const char *command = options->command->name;
	TRY(choose_text(options, REPORT_FORMATS, NULL));
	if (options->report.format == FORMAT_HTML)
		return error_create(EXIT_USAGE, "run `heapdump report -o FILE.html` on each dump",
				    "--format html does not go with %s", command);
	TRY(choose_source(options, false));
	TRY(choose_dump(options, true));
	if (output_is_standard(options->dump.path))
		return error_create(EXIT_USAGE, "name a file", "-o %s does not go with %s: %s",
				    options->dump.path, command,
				    options->command->starts_command
					    ? "standard output is the command's"
					    : "it may take several dumps");
	return NULL;
}
