#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/choices.h"
#include "cli/values.h"
#include "output/output.h"

#define DEFAULT_MAX_DUMPS 10
#define MAX_TOP 1000000
#define MAX_GLOBS 64
#define DEFAULT_DURATION (30 * SECOND)

enum {
	OPTION_METHOD = UCHAR_MAX + 1,
	OPTION_TIMEOUT,
	OPTION_REDACT,
	OPTION_MAX_SIZE,
	OPTION_JSON,
	OPTION_ON,
	OPTION_MAX_DUMPS,
	OPTION_CORE,
	OPTION_SYSROOT,
	OPTION_ALL,
	OPTION_REPORT,
	OPTION_FORMAT,
	OPTION_TOP,
	OPTION_DURATION,
	OPTION_INTERVAL,
	OPTION_THREAD,
	OPTION_DUMP
};
enum {
	DUMP = 1 << COMMAND_DUMP,
	RUN = 1 << COMMAND_RUN,
	CHECK = 1 << COMMAND_CHECK,
	REPORT = 1 << COMMAND_REPORT,
	LEAKS = 1 << COMMAND_LEAKS,
	DUMPS = DUMP | RUN | CHECK,
	REPORTS = REPORT | LEAKS,
	ANY = DUMPS | REPORTS
};

static const struct option_rule {
	int key;
	unsigned commands;
	const char *name, *value, *help;
} rules[] = {
	{ 'p', DUMP | CHECK | REPORTS, "pid", "PID", "the running JVM" },
	{ OPTION_CORE, DUMP | REPORT, "core", "FILE", "dump the JVM in a core file instead" },
	{ OPTION_SYSROOT, DUMP | REPORT, "sysroot", "DIR",
	  "where the files are that the core's JVM had open" },
	{ 'o', DUMP | RUN | REPORTS, "output", "FILE",
	  "- is standard output; %p is the pid and %t the time\n"
	  "(default: " DEFAULT_PATH ".gz; for a report, -)" },
	{ 'z', DUMP | RUN | LEAKS, "level", "0-9",
	  "gzip level; 0 is plain HPROF\n"
	  "(default: 6, or 0 for a name that ends in .hprof)" },
	{ 'f', DUMP | RUN | REPORTS, "force", NULL, "replace FILE if it exists" },
	{ 'j', ANY, "jobs", "N", "worker threads (default: the CPUs that we may use)" },
	{ OPTION_ALL, DUMPS, "all", NULL, "keep unreachable objects too; uses the method jvm" },
	{ OPTION_REDACT, DUMPS | LEAKS, "redact", NULL,
	  "zero strings, arrays and numbers; keep the graph" },
	{ OPTION_METHOD, ANY, "method", "NAME", "auto, fork, freeze or jvm (default: auto)" },
	{ OPTION_TIMEOUT, DUMP | RUN | REPORTS, "timeout", "TIME",
	  "give up a dump after TIME, such as 500ms, 30s or 2m" },
	{ OPTION_MAX_SIZE, DUMP | RUN, "max-size", "SIZE",
	  "give up a dump larger than SIZE, such as 500M or 2G" },
	{ OPTION_JSON, DUMPS, "json", "FILE", "write the summary as JSON too" },
	{ OPTION_REPORT, DUMP | RUN, "report", NULL, "print a report on each dump" },
	{ OPTION_FORMAT, DUMP | RUN | REPORTS, "format", "NAME",
	  "of a report: text, json, markdown or html;\n"
	  "of leaks: text, json, collapsed or jfr\n(default: by the ending of -o, or text)" },
	{ OPTION_TOP, DUMP | RUN | REPORTS, "top", "N",
	  "list N suspects, classes and threads, or N leaks\n(default: one screen of text)" },
	{ OPTION_DURATION, LEAKS, "duration", "TIME", "leaks: sample for TIME (default: 30s)" },
	{ OPTION_INTERVAL, LEAKS, "interval", "SIZE",
	  "leaks: one sample for each SIZE (default: 512k)" },
	{ OPTION_THREAD, LEAKS, "thread", "GLOB",
	  "leaks: only threads of such a name; may be repeated" },
	{ OPTION_DUMP, LEAKS, "dump", "FILE", "leaks: also write a dump with the samples' stacks" },
	{ OPTION_ON, RUN, "on", "KINDS",
	  "run: any of heap,metaspace,direct,threads\n(default: all four)" },
	{ OPTION_MAX_DUMPS, RUN, "max-dumps", "N", "run: dump at most N JVMs (default: 10)" },
	{ 'q', DUMP | RUN | REPORTS, "quiet", NULL, "print only warnings and errors" },
	{ 'h', ANY, "help", NULL, "print this help" },
	{ 'V', ANY, "version", NULL, "print the version" },
};

const char *const COMMAND_NAMES[] = { "dump", "run", "check", "report", "leaks", NULL };
const char *const KIND_NAMES[] = { "heap", "metaspace", "direct", "threads", NULL };

static const char SEE_HELP[] = "see `heapdump --help`";

static void print_rule(const struct option_rule *rule)
{
	enum {
		HELP_COLUMN = 24
	};
	int used = rule->key <= UCHAR_MAX ? printf("  -%c, ", rule->key) : printf("      ");
	used += printf("--%s %s", rule->name, rule->value ? rule->value : "");
	for (const char *line = rule->help; *line; line = text_next_line(line), used = 0)
		printf("%*s%.*s\n", HELP_COLUMN - used, "", (int)strcspn(line, "\n"), line);
}

void options_print_help(void)
{
	puts("Usage: heapdump -p PID [-z 0-9] [-o FILE] [OPTIONS]\n"
	     "       heapdump --core FILE [--sysroot DIR] [OPTIONS]\n"
	     "       heapdump run [OPTIONS] -- COMMAND...\n"
	     "       heapdump check [-p PID]\n"
	     "       heapdump report [--format NAME] [--top N] [-o FILE] FILE | - | -p PID\n"
	     "       heapdump leaks -p PID [--duration TIME] [--thread GLOB]... [-o FILE]\n\n"
	     "Write a heap dump of a running HotSpot JVM, stopping it for milliseconds.\n"
	     "`run` dumps each JVM under COMMAND that runs out of memory, and exits as\n"
	     "COMMAND did. `check` says how each JVM would be dumped, and touches none.\n"
	     "`report` says what holds the memory of a dump or of a running JVM.\n"
	     "`leaks` samples allocations, and says which code allocated what stays.\n\n"
	     "Options:");
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		print_rule(&rules[i]);
	puts("\nExit status: 0 a whole dump, 1 failure, 2 usage, 3 not a JVM that we can dump,\n"
	     "4 permission denied, 5 output failed, 6 timed out. See `man heapdump`.");
}

static struct error *add_glob(const char *glob, struct leaks_choice *leaks)
{
	size_t size = strlen(glob) + 1;
	if (!*glob)
		return error_create(EXIT_USAGE, "give a pattern such as 'worker-*'",
				    "bad value for --thread: ''");
	if (++leaks->glob_count > MAX_GLOBS || leaks->globs_size + size >= MAX_GLOBS_SIZE)
		return error_create(EXIT_USAGE, "cover more threads with * in one pattern",
				    "--thread takes at most %d patterns, of %d bytes in all",
				    MAX_GLOBS, MAX_GLOBS_SIZE);
	memcpy(leaks->settings.globs + leaks->globs_size, glob, size);
	leaks->globs_size += size;
	return NULL;
}

static struct error *apply(int key, const char *value, struct options *options)
{
	struct dump_options *dump = &options->dump;
	uint64_t number;
	unsigned word;
	switch (key) {
	case 'p':
		TRY(parse_number("-p", value, 1, INT_MAX, &number));
		dump->pid = (pid_t)number;
		break;
	case 'o':
		return parse_path("-o", value, &dump->path);
	case 'z':
		TRY(parse_number("-z", value, 0, 9, &number));
		dump->level = (int)number;
		break;
	case 'j':
		TRY(parse_number("-j", value, 1, MAX_WORKERS, &number));
		dump->workers = (unsigned)number;
		break;
	case OPTION_METHOD:
		TRY(parse_word("--method", value,
			       (const char *const[]){ METHOD_NAMES[0], METHOD_NAMES[1],
						      METHOD_NAMES[2], METHOD_NAMES[3], NULL },
			       &word));
		dump->method = word;
		break;
	case OPTION_TIMEOUT:
		return parse_duration("--timeout", value, &dump->timeout);
	case OPTION_MAX_SIZE:
		return parse_size("--max-size", value, &dump->max_size);
	case OPTION_MAX_DUMPS:
		return parse_number("--max-dumps", value, 0, 10000, &options->max_dumps);
	case OPTION_ON:
		return parse_word_set("--on", value, KIND_NAMES, &options->kinds);
	case OPTION_JSON:
		return parse_path("--json", value, &options->json);
	case OPTION_CORE:
		return parse_path("--core", value, &dump->core);
	case OPTION_SYSROOT:
		return parse_path("--sysroot", value, &dump->sysroot);
	case OPTION_FORMAT:
		options->report.format_name = value;
		break;
	case OPTION_DURATION:
		return parse_duration("--duration", value, &options->leaks.duration);
	case OPTION_INTERVAL:
		TRY(parse_size("--interval", value, &number));
		options->leaks.settings.interval = (uint32_t)number;
		return number >= KIB && number <= GIB
			       ? NULL
			       : error_create(EXIT_USAGE, "give a size from 1k to 1G",
					      "bad value for --interval: '%s'", value);
	case OPTION_THREAD:
		return add_glob(value, &options->leaks);
	case OPTION_DUMP:
		return parse_path("--dump", value, &options->leaks.dump_path);
	case OPTION_TOP:
		TRY(parse_number("--top", value, 1, MAX_TOP, &number));
		options->report.top = number;
		break;
	case OPTION_REPORT:
		options->report.wanted = true;
		break;
	case OPTION_ALL:
		dump->all = true;
		break;
	case OPTION_REDACT:
		dump->redact = true;
		break;
	case 'f':
		dump->replace = true;
		break;
	case 'q':
		options->quiet = true;
		break;
	default:
		options->command = key == 'h' ? COMMAND_HELP : COMMAND_VERSION;
	}
	return NULL;
}

static struct error *reject_option(int key, const char *argument)
{
	const char letter[] = { '-', (char)optopt, 0 };
	const char *name = optopt && !text_starts_with(argument, "--") ? letter : argument;
	return error_create(EXIT_USAGE, SEE_HELP,
			    key == ':' ? "option %s needs a value" : "unknown option %s", name);
}

static struct error *require_fitting(int key, enum command command)
{
	for (const struct option_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
		if (rule->key == key && !(rule->commands >> command & 1))
			return error_create(
				EXIT_USAGE, SEE_HELP, "--%s does not go with %s", rule->name,
				command == COMMAND_DUMP ? "a single dump" : COMMAND_NAMES[command]);
	return NULL;
}

static struct error *read_options(int count, char **arguments, struct options *options)
{
	struct option long_options[COUNT_OF(rules) + 1] = { 0 };
	// With "+" the options end at the first other word, which begins the command of `run`.
	char letters[2 * COUNT_OF(rules) + 3] = "+:", *next = letters + 2;
	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		long_options[i] = (struct option){ rules[i].name, rules[i].value != NULL, NULL,
						   rules[i].key };
		if (rules[i].key > UCHAR_MAX)
			continue;
		*next++ = (char)rules[i].key;
		if (rules[i].value)
			*next++ = ':';
	}
	enum command command = options->command;
	// The options of `report` may follow its file.
	const char *order = letters + (command == COMMAND_REPORT);
	for (int key; (key = getopt_long(count, arguments, order, long_options, NULL)) != -1;) {
		if (key == '?' || key == ':')
			return reject_option(key, arguments[optind - 1]);
		TRY(require_fitting(key, command));
		TRY(apply(key, optarg, options));
	}
	return NULL;
}

struct error *options_parse(int count, char **arguments, struct options *ret)
{
	*ret = (struct options){ .dump = { .level = -1, .path_is_pattern = true },
				 .kinds = (1U << OOM_KIND_COUNT) - 1,
				 .max_dumps = DEFAULT_MAX_DUMPS,
				 .leaks = { DEFAULT_DURATION,
					    { .interval = DEFAULT_SAMPLING_INTERVAL } } };
	for (enum command command = COMMAND_RUN; count > 1 && COMMAND_NAMES[command]; command++)
		if (strcmp(arguments[1], COMMAND_NAMES[command]) == 0)
			ret->command = command;
	optind = ret->command == COMMAND_DUMP ? 1 : 2;
	TRY(read_options(count, arguments, ret));
	if (ret->command == COMMAND_HELP || ret->command == COMMAND_VERSION)
		return NULL;
	ret->command_line = arguments + (count ? optind : 0);
	return choices_settle(ret);
}

bool options_occupy_stdout(const struct options *options)
{
	return output_is_standard(options->dump.path) || output_is_standard(options->json);
}
