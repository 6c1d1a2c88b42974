#include "supervise/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/child.h"

// Not posix_spawnp, which refuses a script without a #! line.
int launch_command(char **command, const sigset_t *mask, pid_t *ret)
{
	int ends[2], errnum = 0;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;
	*ret = fork();
	if (*ret == 0) {
		sigprocmask(SIG_SETMASK, mask, NULL);
		execvp(command[0], command);
		errnum = errno;
		_exit(write(ends[1], &errnum, sizeof(errnum)) < 0);
	}
	errnum = *ret < 0 ? errno : 0;
	close(ends[1]);
	if (read(ends[0], &errnum, sizeof(errnum)) > 0)
		child_wait(*ret);
	close(ends[0]);
	return errnum;
}
