#include "analysis/index/directory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/containers/vector.h"
#include "base/phrase.h"
#include "base/text.h"
#include "os/proc/spare.h"

#define LOCK_PATIENCE (5 * SECOND) // its holder may have been stopped
#define LOCK_INTERVAL (20 * MILLISECOND)
#define LEAST_FREE GIB
#define AMPLY_FREE (16 * GIB)
#define FREE_SHARE 10 // of the disk, between those two
#define MOST_FILES (64 * KIB)
#define ANOTHER_PLACE "set XDG_CACHE_HOME to a directory of your own, on a disk"

struct index_file {
	char name[STEM_LENGTH + 32];
	uint64_t size, used;
};

typedef VECTOR(struct index_file) index_files;

// Takes `parent`. Under sudo, HOME may be another user's, where we must leave nothing of ours.
static struct error *step_down(int *parent, const char *name, bool creates, bool is_last)
{
	struct stat status;
	if (creates && fstat(*parent, &status) == 0 &&
	    (status.st_uid == geteuid() || status.st_mode & S_ISVTX))
		mkdirat(*parent, name, 0700);
	int directory =
		    openat(*parent, name, (is_last ? O_RDONLY : O_PATH) | O_DIRECTORY | O_CLOEXEC),
	    errnum = errno;
	close(*parent);
	*parent = directory;
	if (directory < 0)
		return errnum == ENOENT && !creates
			       ? NULL
			       : error_from_errno(EXIT_FAILED, errnum,
						  "it cannot be made or opened");
	if (is_last && (fstat(directory, &status) != 0 || status.st_uid != geteuid() ||
			(status.st_mode & (S_IRWXG | S_IRWXO))))
		return error_create(EXIT_FAILED, NULL, "it is not private");
	return NULL;
}

static struct error *walk_down(char *path, bool creates, int *directory)
{
	*directory = open("/", O_PATH | O_CLOEXEC);
	for (char *name = strsep(&path, "/"); name && *directory >= 0; name = strsep(&path, "/"))
		if (*name)
			TRY(step_down(directory, name, creates, !path));
	return *directory >= 0 && is_in_memory(*directory)
		       ? error_create(EXIT_FAILED, NULL, "its files would take memory")
		       : NULL;
}

struct error *index_directory_open(bool creates, char path[static PATH_MAX], int *ret)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	bool is_named = cache && *cache == '/';
	*ret = -1;
	*path = 0;
	if (!is_named && !(home && *home == '/'))
		return error_create(EXIT_FAILED, ANOTHER_PLACE, "there is no home directory");
	if (snprintf(path, PATH_MAX, "%s%s/heapdump/indexes", is_named ? cache : home,
		     is_named ? "" : "/.cache") >= PATH_MAX)
		return error_create(EXIT_FAILED, ANOTHER_PLACE, "the cache's path is too long");
	const char *cluster = getenv("KUBERNETES_SERVICE_HOST");
	// We cannot see that limit, and the pod may be the JVM's.
	if (!is_named && cluster && *cluster)
		return error_create(EXIT_FAILED, "set XDG_CACHE_HOME to a volume that has room",
				    "this is a pod, which is evicted if it outgrows its storage");
	char steps[PATH_MAX];
	text_copy(steps, sizeof(steps), path);
	struct error *error = walk_down(steps, creates, ret);
	if (!error)
		return NULL;
	if (*ret >= 0)
		close(*ret);
	*ret = -1;
	return error_with_remedy(error_with_context(error, "%s will not do", path), ANOTHER_PLACE);
}

struct error *index_directory_lock(int directory, const struct cancel *cancel)
{
	for (uint64_t end = clock_now() + LOCK_PATIENCE; flock(directory, LOCK_EX | LOCK_NB) != 0;
	     clock_sleep(LOCK_INTERVAL)) {
		if (errno != EWOULDBLOCK)
			return error_from_errno(EXIT_FAILED, errno, "the indexes cannot be locked");
		if (clock_now() > end)
			return error_create(EXIT_FAILED, "try again when it has ended",
					    "another heapdump is writing an index");
		TRY(cancel_poll(cancel));
	}
	return NULL;
}

static struct error *note_file(int directory, const char *name, index_files *files)
{
	struct index_file file;
	struct stat status;
	if (strspn(name, "0123456789abcdef") != STEM_LENGTH || name[STEM_LENGTH] != '.' ||
	    strlen(name) >= sizeof(file.name) ||
	    fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW) != 0 || S_ISDIR(status.st_mode))
		return NULL;
	if (files->count == MOST_FILES)
		return error_create(EXIT_FAILED, "remove it", "the directory has too many files");
	text_copy(file.name, sizeof(file.name), name);
	file.size = (uint64_t)status.st_size;
	file.used = (uint64_t)status.st_mtim.tv_sec * SECOND + (uint64_t)status.st_mtim.tv_nsec;
	return VECTOR_PUSH(files, file);
}

static bool has_stem(const struct index_file *file, const char *stem)
{
	return strncmp(file->name, stem, STEM_LENGTH) == 0;
}

static int compare_names(const void *one, const void *other)
{
	return strcmp(((const struct index_file *)one)->name,
		      ((const struct index_file *)other)->name);
}

static int compare_uses(const void *one, const void *other)
{
	const struct index_file *first = one, *second = other;
	return first->used != second->used ? (first->used < second->used ? -1 : 1)
					   : compare_names(one, other);
}

// The files of an index stay together, and the index that was used last comes last.
static void sort_by_use(index_files *files)
{
	VECTOR_SORT(files, compare_names);
	for (size_t start = 0, end; start < files->count; start = end) {
		uint64_t used = 0;
		for (end = start;
		     end < files->count && has_stem(&files->items[end], files->items[start].name);
		     end++)
			used = max_u64(used, files->items[end].used);
		for (size_t i = start; i < end; i++)
			files->items[i].used = used;
	}
	VECTOR_SORT(files, compare_uses);
}

static struct error *list_files(int directory, index_files *ret)
{
	DIR *entries = fdopendir(openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
	if (!entries)
		return error_from_errno(EXIT_FAILED, errno, "the indexes cannot be listed");
	struct error *error = NULL;
	for (const struct dirent *entry; !error && (entry = readdir(entries));)
		error = note_file(directory, entry->d_name, ret);
	closedir(entries);
	sort_by_use(ret);
	return error;
}

static bool begins_index(const index_files *files, const struct index_file *file)
{
	return file == files->items || !has_stem(file - 1, file->name);
}

// Removes whole indexes but `kept`, until `size` bytes have gone.
static struct error *remove_oldest(int directory, const index_files *files, const char *kept,
				   uint64_t size)
{
	VECTOR_FOR_EACH (file, files) {
		if (!size && begins_index(files, file))
			break;
		if (has_stem(file, kept))
			continue;
		if (unlinkat(directory, file->name, 0) != 0 && errno != ENOENT)
			return error_from_errno(EXIT_FAILED, errno, "%s cannot be removed",
						file->name);
		size = subtract_or_zero(size, file->size);
	}
	return NULL;
}

// How many bytes the disk would lack. If it does not tell, it has none.
static uint64_t find_disk_lack(int directory, uint64_t size)
{
	struct statfs disk;
	if (fstatfs(directory, &disk) != 0)
		return UINT64_MAX;
	uint64_t block = (uint64_t)disk.f_bsize,
		 to_stay = max_u64(LEAST_FREE,
				   min_u64(disk.f_blocks * block / FREE_SHARE, AMPLY_FREE));
	return subtract_or_zero(size + to_stay, disk.f_bavail * block);
}

static struct error *make_room(int directory, const index_files *files, const char *stem,
			       uint64_t size, uint64_t limit)
{
	uint64_t own = size, others = 0;
	VECTOR_FOR_EACH (file, files)
		*(has_stem(file, stem) ? &own : &others) += file->size;
	if (own > limit)
		return error_create(EXIT_FAILED, NULL, "the index would pass the limit of %s",
				    phrase_size(limit).text);
	if (find_disk_lack(directory, size) <= others)
		TRY(remove_oldest(directory, files, stem,
				  max_u64(find_disk_lack(directory, size),
					  subtract_or_zero(own + others, limit))));
	// What another process has open is not free yet.
	return find_disk_lack(directory, size)
		       ? error_create(EXIT_FAILED, NULL,
				      "the disk has too little room for the index")
		       : NULL;
}

struct error *index_directory_make_room(int directory, const char *stem, uint64_t size,
					uint64_t limit)
{
	index_files files = { 0 };
	struct error *error = list_files(directory, &files);
	if (!error)
		error = make_room(directory, &files, stem, size, limit);
	VECTOR_FREE(&files);
	return error;
}

struct error *index_directory_measure(int directory, struct index_usage *ret)
{
	index_files files = { 0 };
	struct error *error = list_files(directory, &files);
	*ret = (struct index_usage){ 0 };
	VECTOR_FOR_EACH (file, &files) {
		ret->count += begins_index(&files, file);
		ret->size += file->size;
	}
	VECTOR_FREE(&files);
	return error;
}

struct error *index_directory_clear(int directory)
{
	index_files files = { 0 };
	struct error *error = list_files(directory, &files);
	if (!error)
		error = remove_oldest(directory, &files, "", UINT64_MAX);
	VECTOR_FREE(&files);
	return error;
}
