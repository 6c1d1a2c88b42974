#include "hprof/parts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/numbers.h"
#include "hprof/file.h"
#include "hprof/format.h"
#include "output/spool.h"

#define STEP (64 * KIB)
#define FINGERPRINT_SIZE 64
#define GZIP_MEMORY (32 * MIB)

struct joining {
	const struct cancel *cancel;
	struct output output;
	// The start of the first part, which the JVM may have begun to append.
	uint8_t fingerprint[FINGERPRINT_SIZE];
	size_t fingerprint_size;
	bool is_whole; // the main file has its end, so the parts are of another dump
};

size_t parts_stem_length(const char *path)
{
	const char *dot = strrchr(path, '.');
	return dot && dot[1] == 'p' && dot[2] && !dot[2 + strspn(dot + 2, "0123456789")]
		       ? (size_t)(dot - path)
		       : 0;
}

// The next part from `*number` on, or -1.
static int open_next(const char *path, unsigned *number)
{
	while (*number < MAX_PARTS) {
		char name[PATH_MAX + 16];
		struct stat status;
		snprintf(name, sizeof(name), "%s.p%u", path, (*number)++);
		if (stat(name, &status) == 0 && S_ISREG(status.st_mode))
			return open(name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	}
	return -1;
}

static struct error *copy(struct joining *joining, struct input from, uint64_t at, uint64_t end)
{
	for (size_t count = 1; at < end && count; at += count) {
		uint8_t bytes[STEP];
		TRY(cancel_poll(joining->cancel));
		TRY(input_read(from, at, bytes, min_u64(end - at, STEP), &count));
		TRY(output_write(&joining->output, bytes, count, joining->cancel));
	}
	return NULL;
}

// Moves `*at` past the records that are whole, but not past one that the first part has too.
static struct error *pass_records(struct joining *joining, struct input from, bool is_main,
				  uint64_t *at)
{
	for (;;) {
		uint8_t start[FINGERPRINT_SIZE], last;
		size_t count, has_last;
		TRY(cancel_poll(joining->cancel));
		TRY(input_read(from, *at, start, sizeof(start), &count));
		if (count < HPROF_RECORD_HEADER_SIZE ||
		    (is_main && count == joining->fingerprint_size &&
		     memcmp(start, joining->fingerprint, count) == 0))
			return NULL;
		uint64_t end = *at + HPROF_RECORD_HEADER_SIZE + load_big_endian(start + 5, 4);
		TRY(input_read(from, end - 1, &last, 1, &has_last));
		joining->is_whole |= is_main && start[0] == HPROF_END;
		if (!has_last || start[0] == HPROF_END || !start[0])
			return NULL;
		*at = end;
	}
}

static struct error *append(struct joining *joining, int file, bool is_main)
{
	struct hprof_file opened;
	uint64_t end = is_main ? HPROF_HEADER_SIZE : 0;
	struct error *error = hprof_file_open(file, 1, GZIP_MEMORY, joining->cancel, &opened);
	if (!error)
		error = pass_records(joining, opened.input, is_main, &end);
	if (!error && !joining->is_whole)
		error = copy(joining, opened.input, 0, end);
	hprof_file_close(&opened);
	return error;
}

static struct error *take_fingerprint(struct joining *joining, int part)
{
	struct hprof_file opened;
	struct error *error = hprof_file_open(part, 1, 0, joining->cancel, &opened);
	if (!error)
		error = input_read(opened.input, 0, joining->fingerprint, FINGERPRINT_SIZE,
				   &joining->fingerprint_size);
	hprof_file_close(&opened);
	return error;
}

struct error *parts_join(const char *path, const struct cancel *cancel, int *file,
			 unsigned *ret_count)
{
	unsigned number = 0;
	int part = open_next(path, &number), spool = -1;
	*ret_count = 0;
	if (part < 0)
		return NULL;
	struct joining joining = { .cancel = cancel };
	struct error *error = take_fingerprint(&joining, part);
	if (!error)
		error = spool_create(&spool);
	if (error) {
		close(part);
		return error;
	}
	error = output_open_spool(spool, &joining.output);
	if (!error)
		error = append(&joining, *file, true);
	for (; part >= 0; part = open_next(path, &number)) {
		if (!error && !joining.is_whole) {
			error = append(&joining, part, false);
			++*ret_count;
		}
		close(part);
	}
	output_close(&joining.output);
	close(*ret_count ? *file : spool);
	*file = *ret_count ? spool : *file;
	return error;
}
