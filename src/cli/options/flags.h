// Every option of every command: its spelling, its help, and what it sets.
#pragma once

#include "cli/options/options.h"

enum flag {
	FLAG_NONE,
	FLAG_PID,
	FLAG_CORE,
	FLAG_SYSROOT,
	FLAG_OUTPUT,
	FLAG_LEVEL,
	FLAG_FORCE,
	FLAG_JOBS,
	FLAG_ALL,
	FLAG_REDACT,
	FLAG_METHOD,
	FLAG_SAME_SECCOMP,
	FLAG_TIMEOUT,
	FLAG_MAX_SIZE,
	FLAG_MAX_TOTAL,
	FLAG_JSON,
	FLAG_REPORT,
	FLAG_STEP_SUMMARY,
	FLAG_FORMAT,
	FLAG_TOP,
	FLAG_WASTE,
	FLAG_VALUES,
	FLAG_RAW,
	FLAG_NO_INDEX,
	FLAG_CLEAR,
	FLAG_FAIL_OVER,
	FLAG_DURATION,
	FLAG_INTERVAL,
	FLAG_THREAD,
	FLAG_DUMP,
	FLAG_ON,
	FLAG_AT_HEAP,
	FLAG_AT_MEMORY,
	FLAG_KILL,
	FLAG_MAX_DUMPS,
	FLAG_QUIET,
	FLAG_VERBOSE,
	FLAG_HELP,
	FLAG_VERSION,
	FLAG_COUNT
};

struct flag_spelling {
	char letter; // may be 0
	const char *name;
	const char *value; // NULL if it takes none
	const char *help;
};

extern const struct flag_spelling FLAGS[FLAG_COUNT];

// What holds when no option is given.
struct options flags_defaults(void);
MUST_CHECK struct error *flag_apply(enum flag flag, const char *value, struct options *options);
