// The command line.
#pragma once

#include "dump/dump.h"

enum command {
	COMMAND_DUMP,
	COMMAND_HELP,
	COMMAND_VERSION
};

struct options {
	enum command command;
	struct dump_options dump; // its path is still a pattern
	bool quiet;
};

extern const char *const METHOD_NAMES[];

MUST_CHECK struct error *options_parse(int count, char **arguments, struct options *ret);
void options_print_help(void);
