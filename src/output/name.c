#include "output/name.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/buffer.h"

struct error *output_name_expand(const char *pattern, pid_t pid, time_t time, char **ret)
{
	char stamp[32];
	struct tm utc;
	strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%SZ", gmtime_r(&time, &utc));
	struct buffer name = { 0 };
	for (const char *at = pattern; *at; at++) {
		// Any other percent sign is part of the name: CI systems put "%2F" in paths.
		if (*at != '%' || !at[1] || !strchr("pt%", at[1]))
			buffer_append(&name, at, 1);
		else if (*++at == 'p')
			buffer_printf(&name, "%d", pid);
		else
			buffer_printf(&name, "%s", *at == 't' ? stamp : "%");
	}
	*ret = name.failed ? NULL : strdup(buffer_text(&name));
	buffer_deinit(&name);
	return *ret ? NULL : error_out_of_memory();
}

char *output_name_directory(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? strndup(path, (size_t)(slash - path) + 1) : strdup(".");
}

struct error *output_name_make_directories(const char *path)
{
	char *partial = strdup(path);
	if (!partial)
		return error_out_of_memory();
	struct error *error = NULL;
	for (char *slash = partial; !error && (slash = strchr(slash + 1, '/'));) {
		*slash = 0;
		if (mkdir(partial, 0777) != 0 && errno != EEXIST)
			error = error_with_remedy(
				error_from_errno(EXIT_OUTPUT, errno, "cannot create %s", partial),
				"name a place that you can write, with -o");
		*slash = '/';
	}
	free(partial);
	return error;
}
