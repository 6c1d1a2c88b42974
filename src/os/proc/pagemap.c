#include "os/proc/pagemap.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int pagemap_open(const struct process *process)
{
	return openat(process->directory, "pagemap", O_RDONLY | O_CLOEXEC);
}

void pagemap_read(int pagemap, uint64_t address, uint64_t *to, size_t count)
{
	uint64_t page = address / (uint64_t)getpagesize();
	ssize_t size = pread(pagemap, to, count * sizeof(*to), (off_t)(page * sizeof(*to)));
	size_t found = size > 0 ? (size_t)size / sizeof(*to) : 0;
	memset(to + found, 0, (count - found) * sizeof(*to));
}
