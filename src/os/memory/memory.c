#include "os/memory/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/numbers.h"
#include "os/proc/access.h"

// Not process_vm_readv: that pins pages, which un-shares every page of a forked copy.
static ssize_t read_process(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	size_t done = 0;
	while (done < size && address + done <= INT64_MAX) {
		ssize_t count = pread(memory->file, (char *)to + done, size - done,
				      (off_t)(address + done));
		if (count == 0)
			return -1;
		if (count > 0)
			done += (size_t)count;
		else if (errno != EINTR)
			break;
	}
	return (ssize_t)done;
}

static struct error *open_memory(const struct process *process, const char *path, int mode,
				 struct memory *ret)
{
	int file = openat(process->directory, path, mode | O_CLOEXEC);
	if (file < 0)
		return access_explain(process, errno, "read the memory of");
	*ret = (struct memory){ .read = read_process, .file = file, .pid = process->pid };
	return NULL;
}

struct error *memory_open_named(const struct process *process, const char *name, struct memory *ret)
{
	return open_memory(process, name, O_RDONLY, ret);
}

struct error *memory_open(const struct process *process, struct memory *ret)
{
	return memory_open_named(process, "mem", ret);
}

// With proc_mem.force_override=ptrace, only the file of the very thread that we trace writes to
// code.
struct error *memory_open_writable(const struct process *process, pid_t traced, struct memory *ret)
{
	char path[32];
	snprintf(path, sizeof(path), "task/%d/mem", traced);
	return open_memory(process, path, O_RDWR, ret);
}

static ssize_t read_file(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	enum {
		PAGE = 4096
	};
	ssize_t count = pread(memory->file, to, size, (off_t)address);
	if (count <= 0)
		return 0;
	size_t padded = min_u64(size, align_up(address + (size_t)count, PAGE) - address);
	memset((char *)to + count, 0, padded - (size_t)count);
	return (ssize_t)padded;
}

struct memory memory_of_file(int file)
{
	return (struct memory){ .read = read_file, .file = file };
}

void memory_close(struct memory *memory)
{
	if (memory->read && memory->file >= 0)
		close(memory->file);
	memory->read = NULL;
}

struct error *memory_read(const struct memory *memory, uint64_t address, void *to, size_t size)
{
	ssize_t count = memory->read(memory, address, to, size);
	if (count < 0)
		return access_exited(memory->pid);
	if ((size_t)count < size)
		return error_misread("the JVM's memory at 0x%" PRIx64 " cannot be read",
				     address + (uint64_t)count);
	return NULL;
}

struct error *memory_write(const struct memory *memory, uint64_t address, const void *from,
			   size_t size)
{
	errno = EIO;
	if (pwrite(memory->file, from, size, (off_t)address) == (ssize_t)size)
		return NULL;
	return error_from_errno(EXIT_FAILED, errno, "cannot write to the memory of process %d",
				memory->pid);
}
