// The command line.
#pragma once

#include "dump/dump.h"

enum command {
	COMMAND_DUMP,
	COMMAND_RUN,
	COMMAND_CHECK,
	COMMAND_HELP,
	COMMAND_VERSION
};

struct options {
	enum command command;
	struct dump_options dump; // its path is still a pattern
	bool quiet;
	const char *json;
	char **command_line; // of `run`
	unsigned kinds;
	uint64_t max_dumps;
};

// By the enums' values.
extern const char *const COMMAND_NAMES[], *const METHOD_NAMES[], *const KIND_NAMES[];

MUST_CHECK struct error *options_parse(int count, char **arguments, struct options *ret);
void options_print_help(void);
