#include "hprof/source.h"

#include <string.h>
#include <unistd.h>

#include "hprof/file.h"
#include "hprof/foreign.h"
#include "hprof/parts.h"
#include "hprof/unpack.h"
#include "output/spool.h"

static bool is_worth_reading(int spool)
{
	return hprof_file_is_dump(spool) || unpack_can_try(spool);
}

struct error *hprof_source_open(const char *path, const struct cancel *cancel,
				struct hprof_source *ret)
{
	int file;
	*ret = (struct hprof_source){ .file = -1 };
	TRY(spool_open_input(path, is_worth_reading, cancel, &file));
	ret->file = file;
	TRY(foreign_by_mangling(input_of_file(file)));
	if (hprof_file_is_dump(file))
		return strcmp(path, "-") == 0
			       ? NULL
			       : parts_join(path, cancel, &ret->file, &ret->part_count);
	size_t stem = parts_stem_length(path);
	if (stem)
		return error_with_remedy(
			error_create(EXIT_FAILED, NULL, "it is only a part of a dump"),
			"name %.*s, and its parts are read too", (int)stem, path);
	return unpack_dump(&ret->file, cancel, &ret->member);
}

void hprof_source_close(struct hprof_source *source)
{
	if (source->file >= 0)
		close(source->file);
	buffer_deinit(&source->member);
}
