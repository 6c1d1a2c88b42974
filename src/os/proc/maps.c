#include "os/proc/maps.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

static struct error *parse_lines(struct maps *maps)
{
	if (!*buffer_text(&maps->text))
		return NULL;
	char *rest;
	for (char *line = strtok_r((char *)maps->text.bytes, "\n", &rest); line;
	     line = strtok_r(NULL, "\n", &rest)) {
		struct mapping mapping;
		char permissions[5];
		int path_at = 0;
		// NOLINTNEXTLINE(cert-err34-c): the kernel writes these numbers.
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4c %" SCNx64 " %*s %*s %n",
			   &mapping.start, &mapping.end, permissions, &mapping.file_offset,
			   &path_at) != 4)
			continue;
		mapping.readable = permissions[0] == 'r';
		mapping.writable = permissions[1] == 'w';
		mapping.executable = permissions[2] == 'x';
		mapping.shared = permissions[3] == 's';
		mapping.path = path_at ? line + path_at : "";
		TRY(VECTOR_PUSH(&maps->all, mapping));
	}
	return NULL;
}

struct error *maps_read(const struct process *process, struct maps *ret)
{
	*ret = (struct maps){ 0 };
	struct error *error = process_read(process, "maps", &ret->text);
	if (!error)
		error = parse_lines(ret);
	if (error)
		maps_deinit(ret);
	return error;
}

void maps_deinit(struct maps *maps)
{
	VECTOR_FREE(&maps->all);
	buffer_deinit(&maps->text);
}

static bool has_file_name(const char *path, const char *file_name)
{
	const char *slash = strrchr(path, '/');
	if (!slash || !text_starts_with(slash + 1, file_name))
		return false;
	const char *rest = slash + 1 + strlen(file_name);
	return !*rest || strcmp(rest, " (deleted)") == 0;
}

const struct mapping *maps_find_library(const struct maps *maps, const char *file_name)
{
	// A program may also map the file as data; only a loaded library has code.
	const struct mapping *first = NULL;
	VECTOR_FOR_EACH (mapping, &maps->all) {
		if (!has_file_name(mapping->path, file_name))
			continue;
		if (mapping->file_offset == 0)
			first = mapping;
		if (first && mapping->executable)
			return first;
	}
	return NULL;
}
