#include "snapshot/guards.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/text.h"
#include "target/cgroup.h"
#include "target/headroom.h"

// The fork takes two; the rest is left for threads that the JVM starts meanwhile.
#define SPARE_TASKS 16

static uint64_t bytes_at(const char *text, const char *key)
{
	uint64_t kibibytes = 0;
	text_number(text, key, &kibibytes);
	return kibibytes * KIB;
}

static struct error *require_memory(uint64_t needed, uint64_t spare, const char *where)
{
	if (needed <= spare)
		return NULL;
	return error_create(EXIT_FAILED, NULL,
			    "a fork may need %" PRIu64 " MiB of memory, and %s has %" PRIu64
			    " MiB spare",
			    divide_up(needed, MIB), where, spare / MIB);
}

static bool overcommit_is_strict(void)
{
	struct buffer mode = { 0 };
	bool strict = text_read_file(AT_FDCWD, "/proc/sys/vm/overcommit_memory", &mode) == 0 &&
		      buffer_text(&mode)[0] == '2';
	buffer_deinit(&mode);
	return strict;
}

// At worst the JVM writes to every page that it has, and each is copied.
static struct error *check_memory(const struct vm *vm, const char *status, const char *machine,
				  uint64_t own_memory)
{
	uint64_t resident =
		bytes_at(status, text_value(status, "RssAnon:") ? "RssAnon:" : "VmRSS:");
	uint64_t needed =
		resident + bytes_at(status, "VmSwap:") + bytes_at(status, "VmPTE:") + own_memory;
	uint64_t spare;
	if (!cgroup_spare_memory(vm->process, &spare))
		return error_create(EXIT_FAILED, NULL, "the JVM's memory limit cannot be seen");
	TRY(require_memory(needed, spare, "its cgroup"));
	TRY(require_memory(needed, bytes_at(machine, "MemAvailable:"), "the machine"));
	if (!overcommit_is_strict())
		return NULL;
	// The child is charged in full, and the JVM must still be able to commit its whole heap.
	return require_memory(bytes_at(status, "VmData:") + vm->heap.size + own_memory,
			      subtract_or_zero(bytes_at(machine, "CommitLimit:"),
					       bytes_at(machine, "Committed_AS:")),
			      "the commit limit");
}

static struct error *check_all(const struct vm *vm, struct buffer *status, struct buffer *machine,
			       uint64_t own_memory)
{
	if (!vm->heap_forkable)
		return error_create(EXIT_FAILED, NULL,
				    "the heap is in shared memory or huge pages");
	TRY(process_read_thread(vm->process, vm->vm_thread, "status", status));
	const char *features = text_value(buffer_text(status), "x86_Thread_features:");
	if (features && text_starts_with(features, "shstk"))
		return error_create(EXIT_FAILED, NULL, "the JVM runs with a shadow stack");
	if (headroom_tasks(vm->process) < SPARE_TASKS)
		return error_create(EXIT_FAILED, NULL, "the JVM is near its limit of tasks");
	int errnum = text_read_file(AT_FDCWD, "/proc/meminfo", machine);
	if (errnum)
		return error_from_errno(EXIT_FAILED, errnum, "free memory cannot be measured");
	return check_memory(vm, buffer_text(status), buffer_text(machine), own_memory);
}

struct error *guards_check_fork(const struct vm *vm, uint64_t own_memory)
{
	struct buffer status = { 0 }, machine = { 0 };
	struct error *error = check_all(vm, &status, &machine, own_memory);
	buffer_deinit(&status);
	buffer_deinit(&machine);
	return error;
}
