#include "cli/options/parse.h"

#include <getopt.h>

#include "base/text.h"
#include "cli/commands.h"

// getopt_long gives a short option's letter, or this plus the flag.
#define FIRST_LONG_KEY (UCHAR_MAX + 1)

static struct error *point_to_help(struct error *error, const struct command *command)
{
	return command == COMMANDS[0]
		       ? error_with_remedy(error, "see `heapdump --help`")
		       : error_with_remedy(error, "see `heapdump %s --help`", command->name);
}

static struct error *reject_option(int key, const char *argument)
{
	const char letter[] = { '-', (char)optopt, 0 };
	const char *name = optopt && !text_starts_with(argument, "--") ? letter : argument;
	return error_create(EXIT_USAGE, NULL,
			    key == ':' ? "option %s needs a value" : "unknown option %s", name);
}

static struct error *reject_misplaced(enum flag flag, const struct command *command)
{
	struct error *error =
		error_create(EXIT_USAGE, NULL, "--%s does not go with %s", FLAGS[flag].name,
			     command == COMMANDS[0] ? "a single dump" : command->name);
	return flag == FLAG_JSON && command_takes(command, FLAG_FORMAT)
		       ? error_with_remedy(error, "use --format json")
		       : point_to_help(error, command);
}

static enum flag flag_of(int key)
{
	enum flag flag = FLAG_NONE + 1;
	while (FLAGS[flag].letter != key && FIRST_LONG_KEY + (int)flag != key)
		flag++;
	return flag;
}

static struct error *read_options(int count, char **arguments, struct options *options)
{
	const struct command *command = options->command;
	struct option long_options[FLAG_COUNT] = { 0 };
	// With "+" the options end at the first other word.
	char letters[2 * FLAG_COUNT + 3] = "+:", *next = letters + 2;
	for (enum flag flag = FLAG_NONE + 1; flag < FLAG_COUNT; flag++) {
		const struct flag_spelling *spelling = &FLAGS[flag];
		long_options[flag - 1] = (struct option){ .name = spelling->name,
							  .has_arg = spelling->value != NULL,
							  .val = FIRST_LONG_KEY + (int)flag };
		if (spelling->letter)
			*next++ = spelling->letter;
		if (spelling->letter && spelling->value)
			*next++ = ':';
	}
	const char *order = letters + !command->starts_command;
	for (int key; (key = getopt_long(count, arguments, order, long_options, NULL)) != -1;) {
		if (key == ':' && !command_takes(command, flag_of(optopt)))
			return reject_misplaced(flag_of(optopt), command);
		if (key == '?' || key == ':')
			return point_to_help(reject_option(key, arguments[optind - 1]), command);
		if (!command_takes(command, flag_of(key)))
			return reject_misplaced(flag_of(key), command);
		TRY(flag_apply(flag_of(key), optarg, options));
	}
	return NULL;
}

struct error *parse_command_line(int count, char **arguments, struct options *ret)
{
	*ret = flags_defaults();
	ret->wants_help = count > 1 && strcmp(arguments[1], "help") == 0;
	int used = ret->wants_help;
	const struct command *named = count > used + 1 ? command_named(arguments[used + 1]) : NULL;
	ret->command = named ? named : COMMANDS[0];
	used += named != NULL;
	// getopt takes the first word for the program's name.
	TRY(read_options(count - used, arguments + used, ret));
	ret->words = arguments + (count ? used + optind : 0);
	return NULL;
}
