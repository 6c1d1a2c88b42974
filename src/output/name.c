#include "output/name.h"

#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"

#define MAX_NAME_ATTEMPTS 1000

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

static size_t stem_length(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	const char *ending = strstr(name, ".hprof");
	if (!ending && text_ends_with(name, ".gz"))
		ending = strrchr(name, '.');
	return ending ? (size_t)(ending - path) : strlen(path);
}

static bool is_taken(const struct name_wish *wish, const char *path)
{
	struct stat status;
	return wish->is_promised(wish->context, path) ||
	       (!wish->may_replace && lstat(path, &status) == 0 && !S_ISFIFO(status.st_mode) &&
		!S_ISCHR(status.st_mode));
}

struct error *output_name_choose(const struct name_wish *wish, char ret[static PATH_MAX])
{
	char *path;
	struct error *failure = output_name_expand(wish->pattern, wish->pid, time(NULL), &path);
	if (!path)
		return failure;
	int stem = (int)stem_length(path);
	struct buffer name = { 0 };
	buffer_printf(&name, "%s", path);
	for (int attempt = 1; attempt < MAX_NAME_ATTEMPTS && is_taken(wish, buffer_text(&name));
	     attempt++) {
		name.size = 0;
		buffer_printf(&name, "%.*s-%d", stem, path, wish->pid);
		if (attempt > 1)
			buffer_printf(&name, "-%d", attempt);
		buffer_printf(&name, "%s", path + stem);
	}
	text_copy(ret, PATH_MAX, buffer_text(&name));
	struct error *error = buffer_check(&name);
	buffer_deinit(&name);
	free(path);
	return error ? error : output_name_make_directories(ret);
}

static void append_glob(struct buffer *to, const char *at, const char *end)
{
	for (; at < end; at++) {
		bool is_field = *at == '%' && at + 1 < end && strchr("pt%", at[1]);
		if (is_field && *++at != '%')
			buffer_printf(to, "[0-9]*");
		else
			buffer_printf(to, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
	}
}

uint64_t output_name_total(const char *pattern, const char *except)
{
	const char *stem_end = pattern + stem_length(pattern);
	// A field at the stem's end takes the number in too.
	bool ends_in_field =
		stem_end - pattern >= 2 && stem_end[-2] == '%' && strchr("pt", stem_end[-1]);
	uint64_t total = 0;
	for (int numbered = 0; numbered <= !ends_in_field; numbered++) {
		struct buffer wanted = { 0 };
		append_glob(&wanted, pattern, stem_end);
		buffer_printf(&wanted, "%s", numbered ? "-[0-9]*" : "");
		append_glob(&wanted, stem_end, stem_end + strlen(stem_end));
		glob_t found = { 0 };
		int result = wanted.failed ? GLOB_NOSPACE
					   : glob(buffer_text(&wanted), GLOB_NOSORT, NULL, &found);
		struct stat status;
		for (size_t i = 0; !result && i < found.gl_pathc; i++)
			if ((!except || strcmp(found.gl_pathv[i], except) != 0) &&
			    stat(found.gl_pathv[i], &status) == 0 && S_ISREG(status.st_mode))
				total += (uint64_t)status.st_size;
		globfree(&found);
		buffer_deinit(&wanted);
		if (result == GLOB_NOSPACE)
			return UINT64_MAX;
	}
	return total;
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
