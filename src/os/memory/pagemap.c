#include "os/memory/pagemap.h"

#include <string.h>
#include <sys/mman.h>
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

uint64_t pagemap_zero_frame(void)
{
	size_t size = (size_t)getpagesize();
	void *page = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (page == MAP_FAILED)
		return 0;
	struct process self = process_self();
	struct memory pagemap = pagemap_open(&self);
	uint64_t entry;
	pagemap_read(&pagemap, (uintptr_t)page, &entry, 1);
	memory_close(&pagemap);
	process_close(&self);
	munmap(page, size);
	return entry & PAGE_PRESENT && !(entry & PAGE_EXCLUSIVE) ? entry & PAGE_FRAME : 0;
}
