#include "mcp/shelf.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "base/escape.h"
#include "base/phrase.h"
#include "base/text.h"
#include "hprof/parts.h"

#define MOST_VISITED 200000

struct error *shelf_open(char *const *directories, struct shelf *ret)
{
	*ret = (struct shelf){ 0 };
	for (; *directories; directories++) {
		struct stat status;
		TRY(VECTOR_PUSH(&ret->directories, NULL));
		char *path = ret->directories.items[ret->directories.count - 1] =
			realpath(*directories, NULL);
		if (!path || stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
			return error_with_remedy(error_from_errno(EXIT_FAILED,
								  path ? ENOTDIR : errno,
								  "cannot serve %s", *directories),
						 "name a directory that has dumps");
	}
	return NULL;
}

void shelf_close(struct shelf *shelf)
{
	VECTOR_FOR_EACH (directory, &shelf->directories)
		free(*directory);
	VECTOR_FREE(&shelf->directories);
}

static int compare_names(const FTSENT **one, const FTSENT **other)
{
	return strcmp((*one)->fts_name, (*other)->fts_name);
}

static void add_line(const FTSENT *file, struct buffer *to)
{
	char time[32] = "";
	struct tm parts;
	if (gmtime_r(&file->fts_statp->st_mtime, &parts))
		strftime(time, sizeof(time), "%F %T UTC", &parts);
	escape_for_terminal(to, file->fts_path);
	buffer_printf(to, "  %s  %s\n", phrase_size((uint64_t)file->fts_statp->st_size).text, time);
}

static struct error *list_directory(char *directory, const struct cancel *cancel, struct buffer *to)
{
	FTS *walk =
		fts_open((char *[]){ directory, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, compare_names);
	if (!walk)
		return error_from_errno(EXIT_FAILED, errno, "cannot list %s", directory);
	struct error *error = NULL;
	size_t visited = 0;
	for (FTSENT *file; !error && (file = fts_read(walk));) {
		if (file->fts_info == FTS_F && strstr(file->fts_name, ".hprof"))
			add_line(file, to);
		if (file->fts_info == FTS_DNR) {
			escape_for_terminal(to, file->fts_path);
			buffer_printf(to, "/ cannot be read\n");
		}
		error = ++visited > MOST_VISITED
				? error_create(EXIT_FAILED, "name a dump by its path",
					       "the list is partial, since %s has over %s files",
					       directory, phrase_count(MOST_VISITED).text)
				: cancel_poll(cancel);
	}
	fts_close(walk);
	return error;
}

struct error *shelf_list(const struct shelf *shelf, const struct cancel *cancel, struct buffer *to)
{
	VECTOR_FOR_EACH (directory, &shelf->directories)
		TRY(list_directory(*directory, cancel, to));
	if (!to->size)
		buffer_printf(to, "No file in the directories has .hprof in its name.\n");
	return NULL;
}

static bool is_inside(const struct shelf *shelf, const char *path)
{
	VECTOR_FOR_EACH (directory, &shelf->directories)
		if (text_starts_with(path, *directory) &&
		    (path[strlen(*directory)] == '/' || strcmp(*directory, "/") == 0))
			return true;
	return false;
}

// The parts beside a dump are read with it.
static bool has_linked_part(const char *path)
{
	for (unsigned number = 0; number < MAX_PARTS; number++) {
		char name[PATH_MAX + 16];
		struct stat status;
		snprintf(name, sizeof(name), "%s.p%u", path, number);
		if (lstat(name, &status) == 0 && S_ISLNK(status.st_mode))
			return true;
	}
	return false;
}

// One message for all failures, so that it tells nothing of what is outside.
struct error *shelf_find(const struct shelf *shelf, const char *name, char ret[static PATH_MAX])
{
	VECTOR_FOR_EACH (directory, &shelf->directories) {
		char path[PATH_MAX];
		struct stat status;
		if (snprintf(path, sizeof(path), "%s/%s", *name == '/' ? "" : *directory, name) <
			    (int)sizeof(path) &&
		    realpath(path, ret) && is_inside(shelf, ret) && stat(ret, &status) == 0 &&
		    S_ISREG(status.st_mode) && !has_linked_part(ret))
			return NULL;
	}
	return error_create(EXIT_FAILED, "take a path from the tool list",
			    "%.300s is no plain file in the directories that are served", name);
}
