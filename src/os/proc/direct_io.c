#include "os/proc/direct_io.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "base/numbers.h"
#include "base/text.h"
#include "os/proc/access.h"
#include "os/proc/kernel.h"

// By mountinfo, since statfs would hang on a dead network mount. Others than these, such as NFS and
// FUSE, map the buffer by themselves.
static bool is_on_block_layer(const struct process *process, uint64_t mount)
{
	static const char *const types[] = { "ext4", "xfs", "btrfs", "f2fs", "overlay", "tmpfs" };
	struct buffer mounts = { 0 };
	char key[24], type[32] = "";
	snprintf(key, sizeof(key), "%llu", (unsigned long long)mount);
	error_discard(process_read(process, "mountinfo", &mounts));
	const char *line = text_value(buffer_text(&mounts), key);
	const char *tail = line ? strstr(line, " - ") : NULL;
	bool found = false;
	if (tail && sscanf(tail, " - %31s", type) == 1)
		for (size_t i = 0; i < COUNT_OF(types); i++)
			found |= strcmp(type, types[i]) == 0;
	buffer_deinit(&mounts);
	return found;
}

static struct error *check_file(const struct process *process, int file, struct buffer *info)
{
	char path[32];
	snprintf(path, sizeof(path), "fdinfo/%d", file);
	int errnum = text_read_file(process->directory, path, info);
	if (errnum)
		return errnum == ENOENT ? NULL : access_explain(process, errnum, "inspect");
	const char *octal = text_value(buffer_text(info), "flags:");
	unsigned long flags = octal ? strtoul(octal, NULL, 8) : O_DIRECT;
	uint64_t mount = 0;
	text_number(buffer_text(info), "mnt_id:", &mount);
	if (!(flags & O_DIRECT) || (flags & O_ACCMODE) == O_WRONLY ||
	    (kernel_is_at_least(6, 5) && is_on_block_layer(process, mount)))
		return NULL;
	return error_create(
		EXIT_FAILED, NULL,
		"the JVM reads a file with O_DIRECT, and here a fork could corrupt that");
}

struct error *direct_io_check_fork(const struct process *process)
{
	number_vector files = { 0 };
	struct buffer info = { 0 };
	struct error *error = process_descriptors(process, &files);
	for (size_t i = 0; i < files.count && !error; i++)
		error = check_file(process, files.items[i], &info);
	buffer_deinit(&info);
	VECTOR_FREE(&files);
	return error;
}
