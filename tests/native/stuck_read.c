// For LD_PRELOAD: no read of a process's memory ever returns, but in the main thread.
#include <fnmatch.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_memory(int file)
{
	char link[32], path[64] = "";
	snprintf(link, sizeof(link), "/proc/self/fd/%d", file);
	return readlink(link, path, sizeof(path) - 1) > 0 && fnmatch("/proc/*/mem", path, 0) == 0;
}

ssize_t pread64(int file, void *to, size_t size, off64_t offset)
{
	while (syscall(SYS_gettid) != getpid() && is_memory(file))
		pause();
	return syscall(SYS_pread64, file, to, size, offset);
}
