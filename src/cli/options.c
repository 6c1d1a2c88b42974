#include "cli/options.h"

#include "output/output.h"

const char *const KIND_NAMES[] = { "heap", "metaspace", "direct", "threads", NULL };

bool options_occupy_stdout(const struct options *options)
{
	return output_is_standard(options->dump.path) || output_is_standard(options->json);
}
