#include "cli/options.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/values.h"
#include "target/cgroup.h"

#define DEFAULT_LEVEL 6
#define DEFAULT_PATH "heapdump-%p-%t.hprof"

enum {
	OPTION_METHOD = UCHAR_MAX + 1,
	OPTION_TIMEOUT
};

static const struct option_rule {
	int key;
	const char *name, *value, *help;
} rules[] = {
	{ 'p', "pid", "PID", "the JVM to dump" },
	{ 'o', "output", "FILE",
	  "- is standard output; %p is the pid and %t the time\n"
	  "(default: " DEFAULT_PATH ".gz)" },
	{ 'z', "level", "0-9",
	  "gzip level; 0 is plain HPROF\n"
	  "(default: 6, or 0 for a name that ends in .hprof)" },
	{ 'f', "force", NULL, "replace FILE if it exists" },
	{ 'j', "jobs", "N", "worker threads (default: the CPUs that we may use)" },
	{ OPTION_METHOD, "method", "NAME", "auto, fork or freeze (default: auto)" },
	{ OPTION_TIMEOUT, "timeout", "TIME", "give up after TIME, such as 500ms, 30s or 2m" },
	{ 'q', "quiet", NULL, "print only warnings and errors" },
	{ 'h', "help", NULL, "print this help" },
	{ 'V', "version", NULL, "print the version" },
};

const char *const METHOD_NAMES[] = { "auto", "fork", "freeze", NULL };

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
	puts("Usage: heapdump -p PID [-z 0-9] [-o FILE] [OPTIONS]\n\n"
	     "Write a heap dump of a running HotSpot JVM, stopping it for milliseconds.\n\n"
	     "Options:");
	for (size_t i = 0; i < COUNT_OF(rules); i++)
		print_rule(&rules[i]);
	puts("\nExit status: 0 a whole dump, 1 failure, 2 usage, 3 not a JVM that we can dump,\n"
	     "4 permission denied, 5 output failed, 6 timed out. See `man heapdump`.");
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
		if (!*value)
			return error_create(EXIT_USAGE, "name a file, or - for standard output",
					    "bad value for -o: it is empty");
		dump->path = value;
		break;
	case 'z':
		TRY(parse_number("-z", value, 0, 9, &number));
		dump->level = (int)number;
		break;
	case 'j':
		TRY(parse_number("-j", value, 1, MAX_WORKERS, &number));
		dump->workers = (unsigned)number;
		break;
	case OPTION_METHOD:
		TRY(parse_word("--method", value, METHOD_NAMES, &word));
		dump->method = word;
		break;
	case OPTION_TIMEOUT:
		return parse_duration("--timeout", value, &dump->timeout);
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

static struct error *read_options(int count, char **arguments, struct options *options)
{
	struct option long_options[COUNT_OF(rules) + 1] = { 0 };
	char letters[2 * COUNT_OF(rules) + 2] = ":", *next = letters + 1;
	for (size_t i = 0; i < COUNT_OF(rules); i++) {
		long_options[i] = (struct option){ rules[i].name, rules[i].value != NULL, NULL,
						   rules[i].key };
		if (rules[i].key > UCHAR_MAX)
			continue;
		*next++ = (char)rules[i].key;
		if (rules[i].value)
			*next++ = ':';
	}
	for (int key; (key = getopt_long(count, arguments, letters, long_options, NULL)) != -1;) {
		if (key == '?' || key == ':')
			return reject_option(key, arguments[optind - 1]);
		TRY(apply(key, optarg, options));
	}
	return NULL;
}

static void choose_defaults(struct dump_options *dump)
{
	if (dump->level < 0)
		dump->level =
			dump->path && text_ends_with(dump->path, ".hprof") ? 0 : DEFAULT_LEVEL;
	if (!dump->path)
		dump->path = dump->level ? DEFAULT_PATH ".gz" : DEFAULT_PATH;
	if (!dump->workers)
		dump->workers = (unsigned)min_u64(cgroup_own_cpus(), MAX_WORKERS);
}

struct error *options_parse(int count, char **arguments, struct options *ret)
{
	*ret = (struct options){ .dump.level = -1 };
	TRY(read_options(count, arguments, ret));
	if (ret->command != COMMAND_DUMP)
		return NULL;
	if (optind < count)
		return error_create(EXIT_USAGE, "name the JVM with -p and the file with -o",
				    "unexpected argument '%s'", arguments[optind]);
	if (!ret->dump.pid)
		return error_create(EXIT_USAGE, "name one with -p PID; see `heapdump --help`",
				    "no JVM was named");
	choose_defaults(&ret->dump);
	return NULL;
}
