#include "os/memory/pagemap.h"

#include <string.h>
#include <unistd.h>

struct memory pagemap_open(const struct process *process)
{
	struct memory pagemap = { 0 };
	error_discard(memory_open_named(process, "pagemap", &pagemap));
	return pagemap;
}

void pagemap_read(const struct memory *pagemap, uint64_t address, uint64_t *to, size_t count)
{
	uint64_t page = address / (uint64_t)getpagesize();
	ssize_t size = pagemap->read
			       ? pagemap->read(pagemap, page * sizeof(*to), to, count * sizeof(*to))
			       : 0;
	size_t found = size > 0 ? (size_t)size / sizeof(*to) : 0;
	memset(to + found, 0, (count - found) * sizeof(*to));
}
