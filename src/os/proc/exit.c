#include "os/proc/exit.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"

#define FIELDS_BEFORE_EXIT_CODE 50 // in /proc/PID/stat, from the name on

// The first version of struct pidfd_info, from linux/pidfd.h.
struct exit_info {
	uint64_t mask, cgroup;
	uint32_t ids[11];
	int32_t wait_status;
};

#define GET_INFO _IOWR(0xff, 11, struct exit_info)
#define INFO_EXIT (1U << 3)

int exit_handle_open(const struct process *process)
{
	return (int)syscall(SYS_pidfd_open, process->pid, 0);
}

// The field reads as 0 without permission to trace, so only another value says anything.
static int status_of_zombie(const struct process *process)
{
	struct buffer stat = { 0 };
	const char *at = text_read_file(process->directory, "stat", &stat)
				 ? NULL
				 : strrchr(buffer_text(&stat), ')');
	for (int i = 0; at && i < FIELDS_BEFORE_EXIT_CODE; i++)
		at = strchr(at + 1, ' ');
	int status = at ? (int)strtol(at, NULL, 10) : 0;
	buffer_deinit(&stat);
	return status ? status : -1;
}

int exit_wait_status(const struct process *process, int handle)
{
	int status = status_of_zombie(process);
	struct exit_info info = { .mask = INFO_EXIT };
	return status < 0 && ioctl(handle, GET_INFO, &info) == 0 && info.mask & INFO_EXIT
		       ? info.wait_status
		       : status;
}
