#include "os/proc/status.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/text.h"

#define TASK_IS_EXITING 0x4 // PF_EXITING in Linux
#define STAT_FLAGS 9

static int read_status(const struct process *process, const char *path, const char *key,
		       uint64_t *ret)
{
	struct buffer status = { 0 };
	int errnum = text_read_file(process->directory, path, &status);
	*ret = 0;
	if (!errnum)
		text_number(buffer_text(&status), key, ret);
	buffer_deinit(&status);
	return errnum;
}

int process_status(const struct process *process, const char *key, uint64_t *ret)
{
	return read_status(process, "status", key, ret);
}

int process_thread_status(const struct process *process, pid_t thread, const char *key,
			  uint64_t *ret)
{
	char path[32];
	snprintf(path, sizeof(path), "task/%d/status", thread);
	return read_status(process, path, key, ret);
}

// The second field is the name, which may have spaces and brackets.
int process_stat(const struct process *process, int field, uint64_t *ret)
{
	struct buffer stat = { 0 };
	int errnum = text_read_file(process->directory, "stat", &stat);
	const char *at = errnum ? NULL : strrchr(buffer_text(&stat), ')');
	for (int i = 2; at && i < field; i++)
		at = strchr(at + 1, ' ');
	*ret = at ? strtoull(at, NULL, 10) : 0;
	buffer_deinit(&stat);
	return errnum || at ? errnum : ENODATA;
}

uint64_t process_resident_size(const struct process *process)
{
	uint64_t kibibytes;
	return process_status(process, "VmRSS:", &kibibytes) ? UNKNOWN_SIZE : kibibytes * KIB;
}

static uint64_t size_in(const char *status, const char *key)
{
	uint64_t kibibytes = 0;
	text_number(status, key, &kibibytes);
	return kibibytes * KIB;
}

bool process_resident_sizes(const struct process *process, struct resident_sizes *ret)
{
	struct buffer status = { 0 };
	const char *text =
		text_read_file(process->directory, "status", &status) ? "" : buffer_text(&status);
	*ret = (struct resident_sizes){ .anonymous = size_in(text, "RssAnon:"),
					.files = size_in(text, "RssFile:"),
					.shared = size_in(text, "RssShmem:"),
					.swapped = size_in(text, "VmSwap:"),
					.hugetlb = size_in(text, "HugetlbPages:") };
	buffer_deinit(&status);
	return ret->anonymous != 0;
}

uint64_t process_private_size(const struct process *process)
{
	struct resident_sizes sizes;
	return process_resident_sizes(process, &sizes)
		       ? sizes.anonymous + sizes.swapped + sizes.hugetlb
		       : 0;
}

// The value of `key` in the process's status, or NULL. It points into `status`.
static const char *status_value(const struct process *process, const char *key,
				struct buffer *status)
{
	if (text_read_file(process->directory, "status", status))
		return NULL;
	return text_value(buffer_text(status), key);
}

char process_state(const struct process *process)
{
	struct buffer status = { 0 };
	const char *value = status_value(process, "State:", &status);
	char state = (value ? value : "X")[0];
	buffer_deinit(&status);
	return state;
}

// Its files close, and its entries in /proc empty, some time before it becomes a zombie.
bool process_has_exited(const struct process *process)
{
	uint64_t flags;
	int errnum = process_stat(process, STAT_FLAGS, &flags);
	return flags & TASK_IS_EXITING || errnum == ENOENT || errnum == ESRCH;
}

static bool mask_has_signal(const struct process *process, const char *key, int signal)
{
	struct buffer status = { 0 };
	const char *value = status_value(process, key, &status);
	bool has = value && strtoull(value, NULL, 16) >> (signal - 1) & 1;
	buffer_deinit(&status);
	return has;
}

bool process_is_dying(const struct process *process)
{
	return mask_has_signal(process, "ShdPnd:", SIGKILL) || process_has_exited(process);
}

bool process_catches_signal(const struct process *process, int signal)
{
	return mask_has_signal(process, "SigCgt:", signal);
}
