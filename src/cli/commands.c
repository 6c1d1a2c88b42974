#include "cli/commands.h"

const struct command *const COMMANDS[] = { &DUMP_COMMAND,    &RUN_COMMAND,    &WATCH_COMMAND,
					   &CHECK_COMMAND,   &REPORT_COMMAND, &DIFF_COMMAND,
					   &INSPECT_COMMAND, &QUERY_COMMAND,  &MCP_COMMAND,
					   &INDEX_COMMAND,   &LEAKS_COMMAND,  NULL };

const struct command *command_named(const char *name)
{
	const struct command *const *command = COMMANDS;
	while (*command && strcmp((*command)->name, name) != 0)
		command++;
	return *command;
}

bool command_takes(const struct command *command, enum flag flag)
{
	for (const enum flag *taken = command->flags; *taken; taken++)
		if (*taken == flag)
			return true;
	return flag == FLAG_VERBOSE || flag == FLAG_HELP || flag == FLAG_VERSION;
}
