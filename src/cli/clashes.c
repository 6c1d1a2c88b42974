#include "cli/clashes.h"

#include <unistd.h>

#include "output/name.h"
#include "output/place.h"

// Where the command prints its own text, or NULL if that is standard error or nowhere.
static const char *text_path(const struct options *options)
{
	if (options->command >= COMMAND_REPORT)
		return options->report.path ? options->report.path : "-";
	bool prints = options->report.wanted || options->command == COMMAND_CHECK;
	return prints && !options_occupy_stdout(options) ? "-" : NULL;
}

struct error *clashes_check_dump(const struct options *options, const char *dump)
{
	const struct dump_options *source = &options->dump;
	const struct {
		const char *name;
		struct place place;
	} uses[] = {
		{ options->command == COMMAND_LEAKS ? "--dump" : "-o",
		  place_of(dump, STDOUT_FILENO) },
		{ "--json", place_of(options->json, STDOUT_FILENO) },
		{ options->report.path ? "-o" : "standard output",
		  place_of(text_path(options), STDOUT_FILENO) },
		{ source->core ? "--core" : "the dump to report on",
		  place_of(source->core ? source->core : options->report.input, STDIN_FILENO) },
	};
	for (size_t i = 0; i < COUNT_OF(uses); i++)
		for (size_t k = i + 1; k < COUNT_OF(uses); k++)
			if (place_is_same(&uses[i].place, &uses[k].place))
				return error_create(EXIT_USAGE, "give each a file of its own",
						    "%s and %s name the same place", uses[i].name,
						    uses[k].name);
	return NULL;
}

struct error *clashes_check(const struct options *options)
{
	const struct dump_options *dump = &options->dump;
	char *path = NULL;
	if (dump->path && options->command != COMMAND_CHECK)
		TRY(output_name_expand(dump->path, dump->pid, time(NULL), &path));
	struct error *error = clashes_check_dump(options, path);
	free(path);
	return error;
}
