// For LD_PRELOAD: no read of a process's memory ever returns, but in the main thread. Each says
// on standard error which file it is stuck in.
#include <fnmatch.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static void stick_if_memory(int file)
{
	char link[32], path[64] = "";
	snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
	if (readlink(link, path, sizeof(path) - 1) <= 0 || fnmatch("/proc/*/mem", path, 0) != 0)
		return;
	fprintf(stderr, "stuck in %s\n", path);
	for (;;)
		pause();
}

ssize_t pread64(int file, void *to, size_t size, off64_t offset)
{
	if (syscall(SYS_gettid) != getpid())
		stick_if_memory(file);
	return syscall(SYS_pread64, file, to, size, offset);
}
