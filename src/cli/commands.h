// The commands. Each is described in a file of its own, and listed in commands.c.
#pragma once

#include "cli/options/flags.h"

#define TEXT_OUTPUT_HELP \
	"a file or a directory (default: standard output);\n%p is the pid and %t the time"
#define REPORT_FORMAT_HELP "text, json, markdown or html\n(default: by the ending of -o, or text)"

struct command {
	const char *name;
	const char *usage;	// its lines, each without "heapdump "
	const char *purpose;	// in a line
	const char *details;	// may be NULL
	const char *questions;	// of one that answers them: what they are, in a few words
	const enum flag *flags; // ends with FLAG_NONE; all take --verbose, --help and --version
	const char *help_of[FLAG_COUNT]; // where an option's usual help does not fit
	bool starts_command;		 // its options end at the first other word
	bool creates_directories;
	bool prints_text; // on standard output, unless the options send it elsewhere

	// Fills in the defaults, and refuses what makes no sense.
	struct error *(*settle)(struct options *options);

	// Where it sets `*exit_status`, it has said all there is to say of a failure.
	struct error *(*run)(const struct options *options, int *exit_status);
};

extern const struct command DUMP_COMMAND, RUN_COMMAND, WATCH_COMMAND, CHECK_COMMAND, REPORT_COMMAND,
	DIFF_COMMAND, INSPECT_COMMAND, QUERY_COMMAND, MCP_COMMAND, INDEX_COMMAND, LEAKS_COMMAND;

// Ends with NULL. The first is taken when none is named.
extern const struct command *const COMMANDS[];

// NULL if there is none.
const struct command *command_named(const char *name);
bool command_takes(const struct command *command, enum flag flag);
