// The command line.
#pragma once

#include "dump/dump.h"
#include "report/document.h"

enum command {
	COMMAND_DUMP,
	COMMAND_RUN,
	COMMAND_CHECK,
	COMMAND_REPORT,
	COMMAND_HELP,
	COMMAND_VERSION
};

struct report_choice {
	bool wanted; // by --report
	bool format_given;
	enum format format;
	size_t top;
	const char *input, *path; // may be NULL
};

struct options {
	enum command command;
	struct dump_options dump; // its path is still a pattern
	bool quiet;
	const char *json;
	char **command_line; // of `run`
	unsigned kinds;
	uint64_t max_dumps;
	struct report_choice report;
};

// By the enums' values.
extern const char *const COMMAND_NAMES[], *const METHOD_NAMES[], *const KIND_NAMES[];

MUST_CHECK struct error *options_parse(int count, char **arguments, struct options *ret);
void options_print_help(void);

// Whether a dump or its JSON summary goes to standard output.
bool options_occupy_stdout(const struct options *options);
