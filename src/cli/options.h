// The command line.
#pragma once

#include "agent/sampling.h"
#include "dump/dump.h"
#include "report/document.h"

enum command {
	COMMAND_DUMP,
	COMMAND_RUN,
	COMMAND_CHECK,
	COMMAND_REPORT, // from here on, commands write a report and no dump
	COMMAND_LEAKS,
	COMMAND_HELP,
	COMMAND_VERSION
};

struct report_choice {
	bool wanted;		 // by --report
	const char *format_name; // may be NULL
	enum format format;
	size_t top;
	const char *input, *path; // may be NULL
};

struct leaks_choice {
	uint64_t duration;
	struct sampling_settings settings;
	size_t glob_count, globs_size;
	const char *dump_path; // may be NULL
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
	struct leaks_choice leaks;
};

// By the enums' values.
extern const char *const COMMAND_NAMES[], *const KIND_NAMES[];

MUST_CHECK struct error *options_parse(int count, char **arguments, struct options *ret);
void options_print_help(void);

// Whether a dump or its JSON summary goes to standard output.
bool options_occupy_stdout(const struct options *options);
