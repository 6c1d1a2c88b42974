#include "cli/indexes.h"

#include <unistd.h>

#include "cli/messages.h"
#include "cli/options/values.h"

#define DEFAULT_LIMIT (20 * GIB)

struct error *indexes_choose(struct options *options)
{
	const char *limit = getenv(INDEX_LIMIT_VARIABLE);
	if (options->index.is_off || (limit && strcmp(limit, "0") == 0))
		return NULL;
	options->index.limit = DEFAULT_LIMIT;
	return limit && *limit ? parse_size(INDEX_LIMIT_VARIABLE, limit, &options->index.limit)
			       : NULL;
}

// Any thread may call it. An output file has no name yet, so nothing is left of it.
static void abandon(struct error *error)
{
	message_error(error);
	_exit(EXIT_FAILED);
}

struct index_options indexes_options(const struct options *options)
{
	return (struct index_options){ options->index.limit, abandon };
}

void indexes_announce(const struct options *options, const struct kept_index *kept)
{
	if (kept->is_new && !options->quiet)
		message_line("heapdump: an index of %s in %s will speed up the next question; "
			     "`heapdump index --clear` removes it",
			     phrase_size(kept->size).text, kept->directory);
}
