#include "output/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/numbers.h"
#include "os/proc/spare.h"

#define COPY_STEP (64 * KIB)
#define SPARE_DISK (64 * MIB)
#define POLL_MILLISECONDS 100
#define TRIAL_SIZE (2 * MIB) // more than bzip2 needs to give its first byte

static int create_in(const char *directory)
{
	int file = open(directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
	char path[PATH_MAX];
	if (file >= 0 ||
	    snprintf(path, sizeof(path), "%s/.heapdump-XXXXXX", directory) >= (int)sizeof(path))
		return file;
	file = mkostemp(path, O_CLOEXEC);
	if (file >= 0)
		unlink(path);
	return file;
}

struct error *spool_create(int *ret)
{
	const char *places[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "." };
	for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
		const char *place = places[i % COUNT_OF(places)];
		*ret = place && *place ? create_in(place) : -1;
		// A file system in memory comes last, unless it was asked for.
		if (*ret >= 0 && (i == 0 || i >= COUNT_OF(places) || !is_in_memory(*ret)))
			return NULL;
		if (*ret >= 0)
			close(*ret);
	}
	return error_create(EXIT_OUTPUT, "set TMPDIR to a directory that you can write",
			    "no temporary file can be created");
}

bool spool_has_room(int spool, uint64_t size)
{
	struct statfs system;
	return fstatfs(spool, &system) == 0 &&
	       system.f_bavail * (uint64_t)system.f_bsize > size + SPARE_DISK;
}

bool spool_evict(int spool)
{
	if (fdatasync(spool) != 0)
		return false;
	posix_fadvise(spool, 0, 0, POSIX_FADV_DONTNEED);
	return true;
}

// Takes `file`, which may be -1. A file in memory would count against the limit that we fear.
static int keep_if_on_disk(int file, uint64_t size)
{
	if (file < 0 || (!is_in_memory(file) && spool_has_room(file, size)))
		return file;
	close(file);
	return -1;
}

int spool_create_on_disk(int directory, uint64_t size)
{
	int file = keep_if_on_disk(
		openat(directory, ".", O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600), size);
	if (file >= 0)
		return file;
	error_discard(spool_create(&file));
	return keep_if_on_disk(file, size);
}

static struct error *unreadable(int errnum)
{
	return error_with_remedy(error_from_errno(errnum == EACCES ? EXIT_DENIED : EXIT_FAILED,
						  errnum, "it cannot be read"),
				 errnum == EACCES ? "run as its owner"
						  : "name a heap dump, or a JVM with -p");
}

static struct error *copy_all(int from, struct output *to, spool_judge *is_wanted,
			      const struct cancel *cancel)
{
	for (uint8_t bytes[COPY_STEP];;) {
		TRY(cancel_poll(cancel));
		struct pollfd ready = { .fd = from, .events = POLLIN };
		if (poll(&ready, 1, POLL_MILLISECONDS) <= 0)
			continue;
		ssize_t count = read(from, bytes, sizeof(bytes));
		if (count == 0)
			return NULL;
		if (count < 0 && errno != EINTR && errno != EAGAIN)
			return unreadable(errno);
		bool is_untried = to->size < TRIAL_SIZE;
		if (count > 0)
			TRY(output_write(to, bytes, (size_t)count, cancel));
		if (!is_untried || to->size < TRIAL_SIZE || !is_wanted)
			continue;
		// A stream of something else may never end. Its start is enough to name it.
		if (!is_wanted(to->file))
			return NULL;
		if (lseek(to->file, 0, SEEK_END) < 0)
			return unreadable(errno);
	}
}

struct error *spool_forward(int spool, struct output *to, const struct cancel *cancel)
{
	uint8_t bytes[COPY_STEP];
	for (off_t at = 0;;) {
		TRY(cancel_poll(cancel));
		ssize_t count = pread(spool, bytes, sizeof(bytes), at);
		if (count < 0)
			return error_with_remedy(
				error_from_errno(EXIT_OUTPUT, errno,
						 "a temporary file cannot be read back"),
				"set TMPDIR to a directory on another disk");
		if (!count)
			return NULL;
		TRY(output_write(to, bytes, (size_t)count, cancel));
		at += count;
	}
}

static struct error *spool_stream(int stream, spool_judge *is_wanted, const struct cancel *cancel,
				  int *ret)
{
	struct output output;
	TRY(spool_create(ret));
	struct error *error = output_open_spool(*ret, &output);
	if (!error)
		error = copy_all(stream, &output, is_wanted, cancel);
	output_close(&output);
	if (error)
		close(*ret);
	return error;
}

struct error *spool_open_input(const char *path, spool_judge *is_wanted,
			       const struct cancel *cancel, int *ret)
{
	// Without blocking, so that the wait for a FIFO's writer can be interrupted.
	int file = strcmp(path, "-") == 0
			   ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			   : open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;
	if (file < 0)
		return unreadable(errno);
	*ret = file;
	if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && lseek(file, 0, SEEK_CUR) == 0)
		return NULL;
	struct error *error =
		isatty(file) ? error_create(EXIT_USAGE, "name a heap dump, or a JVM with -p",
					    "it is a terminal")
			     : spool_stream(file, is_wanted, cancel, ret);
	close(file);
	return error;
}
