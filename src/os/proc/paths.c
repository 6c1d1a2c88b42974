#include "os/proc/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// For kernels without openat2: walks the path and follows no symlink at all.
static int open_without_symlinks(int root, const char *path)
{
	char components[PATH_MAX], *rest;
	snprintf(components, sizeof(components), "%s", path);
	int at = fcntl(root, F_DUPFD_CLOEXEC, 0);
	for (const char *name = strtok_r(components, "/", &rest); name && at >= 0;
	     name = strtok_r(NULL, "/", &rest)) {
		int next =
			openat(at, strcmp(name, "..") ? name : "", O_PATH | O_NOFOLLOW | O_CLOEXEC);
		close(at);
		at = next;
	}
	return at;
}

int open_path_in_root(int root, const char *path)
{
	if (root < 0)
		return -1;
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int file = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
	if (file < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		file = open_without_symlinks(root, path);
	close(root);
	return file;
}

int process_open_path(const struct process *process, const char *path)
{
	return open_path_in_root(
		openat(process->directory, "root", O_PATH | O_DIRECTORY | O_CLOEXEC), path);
}

int reopen_regular_file(int path_descriptor)
{
	if (path_descriptor < 0)
		return -1;
	char path[32];
	struct stat status;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", path_descriptor);
	errno = EINVAL;
	int file = fstat(path_descriptor, &status) == 0 && S_ISREG(status.st_mode)
			   ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
			   : -1;
	close(path_descriptor);
	return file;
}
