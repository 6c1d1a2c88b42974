// heapdump index [--clear]
#include "cli/commands.h"

#include <unistd.h>

#include "cli/indexes.h"
#include "cli/messages.h"

static struct error *clear(int directory, struct index_usage *ret)
{
	TRY(index_directory_lock(directory, NULL));
	TRY(index_directory_measure(directory, ret));
	return index_directory_clear(directory);
}

static struct error *run(const struct options *options, int *exit_status)
{
	char path[PATH_MAX];
	int directory;
	struct index_usage usage = { 0 };
	struct error *error = index_directory_open(false, path, &directory);
	*exit_status = EXIT_DONE;
	if (error)
		return error_with_context(error, "no index is kept");
	if (directory >= 0) {
		error = options->index.clears ? clear(directory, &usage)
					      : index_directory_measure(directory, &usage);
		close(directory);
	}
	TRY(error);
	output_line("%s %s index%s of %s %s %s.", options->index.clears ? "Removed" : "Found",
		    phrase_count(usage.count).text, usage.count == 1 ? "" : "es",
		    phrase_size(usage.size).text, options->index.clears ? "from" : "in", path);
	if (!options->index.clears)
		output_line("%s is %s.", INDEX_LIMIT_VARIABLE,
			    options->index.limit ? phrase_size(options->index.limit).text
						 : "0, so none is kept or used");
	return NULL;
}

static struct error *settle(struct options *options)
{
	if (*options->words)
		return error_create(
			EXIT_USAGE,
			"use `heapdump index --clear` to remove all; `inspect` makes one",
			"index takes no word such as '%s'", *options->words);
	return indexes_choose(options);
}

const struct command INDEX_COMMAND = {
	.name = "index",
	.usage = "index [--clear]",
	.purpose = "Say how much room the saved indexes take, or remove them.",
	.details =
		"inspect, query and mcp keep an index of a large dump, so that the next question\n"
		"starts at once. " INDEX_LIMIT_VARIABLE " bounds their total (default: 20G).",
	.flags = (const enum flag[]){ FLAG_CLEAR, FLAG_NONE },
	.prints_text = true,
	.settle = settle,
	.run = run,
};
