#include "cli/options/flags.h"

#include <ctype.h>

#include "base/clock.h"
#include "cli/options/values.h"

#define DEFAULT_MAX_DUMPS 10
#define DEFAULT_DURATION (30 * SECOND)
#define MAX_TOP 1000000
#define MAX_GLOBS 64

const struct flag_spelling FLAGS[FLAG_COUNT] = {
	[FLAG_PID] = { 'p', "pid", "JVM", "the running JVM: its pid, main class or jar" },
	[FLAG_CORE] = { 0, "core", "FILE", "take the JVM in a core file instead" },
	[FLAG_SYSROOT] = { 0, "sysroot", "DIR",
			   "where the files are that the core's JVM had open" },
	[FLAG_OUTPUT] = { 'o', "output", "FILE",
			  "a file, a directory, or - for standard output;\n"
			  "%p is the pid and %t the time\n"
			  "(default: heapdump-%p-%t.hprof.gz)" },
	[FLAG_LEVEL] = { 'z', "level", "0-9",
			 "gzip level; 0 is plain HPROF\n"
			 "(default: 6, or 0 for a name that ends in .hprof)" },
	[FLAG_FORCE] = { 'f', "force", NULL, "replace FILE if it exists" },
	[FLAG_JOBS] = { 'j', "jobs", "N", "worker threads (default: the CPUs that we may use)" },
	[FLAG_ALL] = { 0, "all", NULL, "keep unreachable objects too; uses the method jvm" },
	[FLAG_REDACT] = { 0, "redact", NULL, "zero strings, arrays and numbers; keep the graph" },
	[FLAG_METHOD] = { 0, "method", "NAME",
			  "auto, fork, protect, freeze or jvm (default: auto)" },
	[FLAG_SAME_SECCOMP] = { 0, "same-seccomp", NULL,
				"the JVM's container has this one's seccomp profile" },
	[FLAG_TIMEOUT] = { 0, "timeout", "TIME",
			   "give up after TIME, such as 500ms, 30s, 5min or 1h" },
	[FLAG_MAX_SIZE] = { 0, "max-size", "SIZE",
			    "give up a dump larger than SIZE, such as 500M or 2G" },
	[FLAG_MAX_TOTAL] = { 0, "max-total", "SIZE",
			     "skip a dump if all files that match -o would pass SIZE" },
	[FLAG_STEP_SUMMARY] = { 0, "step-summary", NULL,
				"--report, and add it to GitHub Actions' step summary" },
	[FLAG_AT_HEAP] = { 0, "at-heap", "LEVEL",
			   "dump when so much heap stays in use after a\ncollection, such as 90% "
			   "or 2G" },
	[FLAG_AT_MEMORY] = { 0, "at-memory", "LEVEL",
			     "dump when the cgroup cannot reclaim so much,\nor will soon reach its "
			     "limit" },
	[FLAG_KILL] = { 0, "kill", NULL, "end a JVM with SIGKILL after its error's dump" },
	[FLAG_JSON] = { 0, "json", "FILE", "write the summary as JSON too" },
	[FLAG_REPORT] = { 0, "report", NULL, "print a report on each dump" },
	[FLAG_FORMAT] = { 0, "format", "NAME", "of the report: text, json, markdown or html" },
	[FLAG_TOP] = { 0, "top", "N",
		       "list N suspects, classes and threads\n(default: one screen of text)" },
	[FLAG_WASTE] = { 0, "waste", NULL, "add duplicates, empty collections and boxed numbers" },
	[FLAG_VALUES] = { 0, "values", NULL,
			  "--waste, with the largest keys and duplicated texts" },
	[FLAG_RAW] = { 0, "raw", NULL, "write one whole string or array, and nothing else" },
	[FLAG_NO_INDEX] = { 0, "no-index", NULL, "neither use nor keep a saved index" },
	[FLAG_CLEAR] = { 0, "clear", NULL, "remove all saved indexes" },
	[FLAG_FAIL_OVER] = { 0, "fail-over", "SIZE",
			     "exit with 7 if the reachable heap grew by more" },
	[FLAG_DURATION] = { 0, "duration", "TIME", "sample for TIME (default: 30s)" },
	[FLAG_INTERVAL] = { 0, "interval", "SIZE",
			    "one sample for each SIZE allocated (default: 512k)" },
	[FLAG_THREAD] = { 0, "thread", "GLOB", "only threads of such a name; may be repeated" },
	[FLAG_DUMP] = { 0, "dump", "FILE", "also write a dump with the samples' stacks" },
	[FLAG_ON] = { 0, "on", "KINDS",
		      "any of heap,metaspace,direct,threads\n(default: all four)" },
	[FLAG_MAX_DUMPS] = { 0, "max-dumps", "N", "dump at most N JVMs (default: 10)" },
	[FLAG_QUIET] = { 'q', "quiet", NULL, "print only warnings and errors" },
	[FLAG_VERBOSE] = { 'v', "verbose", NULL,
			   "log each decision with its time, for a bug report" },
	[FLAG_HELP] = { 'h', "help", NULL, "print this help" },
	[FLAG_VERSION] = { 'V', "version", NULL, "print the version" },
};

struct options flags_defaults(void)
{
	return (struct options){
		.dump = { .level = -1, .path_is_pattern = true },
		.kinds = (1U << OOM_KIND_COUNT) - 1,
		.max_dumps = DEFAULT_MAX_DUMPS,
		.leaks = { .duration = DEFAULT_DURATION,
			   .settings.interval = DEFAULT_SAMPLING_INTERVAL },
	};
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

// A bare 90 or 0.9 is surely no size.
static struct error *parse_threshold(const char *option, const char *text, struct threshold *ret)
{
	char *end;
	double percent = strtod(text, &end);
	*ret = (struct threshold){ 0 };
	if (isdigit((unsigned char)*text) && strcmp(end + (*end == ' '), "%") == 0 && percent > 0 &&
	    percent <= 100) {
		ret->share = percent / 100;
		return NULL;
	}
	struct error *error = parse_size(option, text, &ret->size);
	if (!error && ret->size >= MIB)
		return NULL;
	error_free(error);
	return error_create(EXIT_USAGE, "give a share such as 90%, or a size of 1M or more",
			    "bad value for %s: '%s'", option, text);
}

struct error *flag_apply(enum flag flag, const char *value, struct options *options)
{
	struct dump_options *dump = &options->dump;
	uint64_t number;
	unsigned word;
	switch (flag) {
	case FLAG_PID:
		options->jvm = value;
		break;
	case FLAG_OUTPUT:
		return parse_path("-o", value, &dump->path);
	case FLAG_LEVEL:
		TRY(parse_number("-z", value, 0, 9, &number));
		dump->level = (int)number;
		break;
	case FLAG_JOBS:
		TRY(parse_number("-j", value, 1, MAX_WORKERS, &number));
		dump->workers = (unsigned)number;
		break;
	case FLAG_METHOD:
		TRY(parse_word("--method", value,
			       (const char *const[]){ METHOD_NAMES[0], METHOD_NAMES[1],
						      METHOD_NAMES[2], METHOD_NAMES[3],
						      METHOD_NAMES[4], NULL },
			       &word));
		dump->method = word;
		break;
	case FLAG_TIMEOUT:
		return parse_duration("--timeout", value, &dump->timeout);
	case FLAG_MAX_SIZE:
		return parse_size("--max-size", value, &dump->max_size);
	case FLAG_MAX_TOTAL:
		return parse_size("--max-total", value, &dump->max_total);
	case FLAG_AT_HEAP:
		return parse_threshold("--at-heap", value, &options->thresholds.at[METRIC_HEAP]);
	case FLAG_AT_MEMORY:
		return parse_threshold("--at-memory", value,
				       &options->thresholds.at[METRIC_MEMORY]);
	case FLAG_NO_INDEX:
		options->index.is_off = true;
		break;
	case FLAG_CLEAR:
		options->index.clears = true;
		break;
	case FLAG_RAW:
		options->is_raw = true;
		break;
	case FLAG_KILL:
		options->kills = true;
		break;
	case FLAG_STEP_SUMMARY:
		options->report.wanted = options->report.to_step_summary = true;
		break;
	case FLAG_MAX_DUMPS:
		return parse_number("--max-dumps", value, 0, 10000, &options->max_dumps);
	case FLAG_ON:
		return parse_word_set("--on", value, OOM_KIND_KEYS, &options->kinds);
	case FLAG_JSON:
		return parse_path("--json", value, &options->json);
	case FLAG_CORE:
		return parse_path("--core", value, &dump->core);
	case FLAG_SYSROOT:
		return parse_path("--sysroot", value, &dump->sysroot);
	case FLAG_FORMAT:
		options->report.format_name = value;
		break;
	case FLAG_DURATION:
		return parse_duration("--duration", value, &options->leaks.duration);
	case FLAG_INTERVAL:
		TRY(parse_size("--interval", value, &number));
		options->leaks.settings.interval = (uint32_t)number;
		return number >= KIB && number <= GIB
			       ? NULL
			       : error_create(EXIT_USAGE, "give a size from 1k to 1G",
					      "bad value for --interval: '%s'", value);
	case FLAG_THREAD:
		return add_glob(value, &options->leaks);
	case FLAG_DUMP:
		return parse_path("--dump", value, &options->leaks.dump_path);
	case FLAG_TOP:
		TRY(parse_number("--top", value, 1, MAX_TOP, &number));
		options->report.top = number;
		break;
	case FLAG_WASTE:
		options->report.with_waste = true;
		break;
	case FLAG_VALUES:
		options->report.with_waste = options->report.with_values = true;
		break;
	case FLAG_FAIL_OVER:
		options->diff.has_limit = true;
		options->diff.limit = 0;
		return strcmp(value, "0") == 0
			       ? NULL
			       : parse_size("--fail-over", value, &options->diff.limit);
	case FLAG_REPORT:
		options->report.wanted = true;
		break;
	case FLAG_ALL:
		dump->all = true;
		break;
	case FLAG_SAME_SECCOMP:
		dump->trusts_filter = true;
		break;
	case FLAG_REDACT:
		dump->redact = true;
		break;
	case FLAG_FORCE:
		dump->replace = true;
		break;
	case FLAG_QUIET:
		options->quiet = true;
		break;
	case FLAG_VERBOSE:
		options->verbose = true;
		break;
	case FLAG_HELP:
		options->wants_help = true;
		break;
	default:
		options->wants_version = true;
	}
	return NULL;
}
