#include "target/headroom.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/numbers.h"
#include "base/text.h"
#include "target/cgroup.h"

static uint64_t soft_limit(const struct process *process, const char *name)
{
	struct buffer limits = { 0 };
	uint64_t limit = UINT64_MAX;
	error_free(process_read(process, "limits", &limits));
	text_number(buffer_text(&limits), name, &limit);
	buffer_deinit(&limits);
	return limit;
}

static uint64_t count_tasks_of(uid_t uid)
{
	pid_vector pids = { 0 };
	uint64_t count = 0;
	error_free(process_list_all(&pids));
	VECTOR_FOR_EACH (pid, &pids) {
		struct process process;
		struct error *error = process_open(*pid, &process);
		if (!error && process.uid == uid)
			count += process_thread_status(&process, *pid, "Threads:");
		error_free(error);
		process_close(&process);
	}
	VECTOR_FREE(&pids);
	return count;
}

uint64_t headroom_tasks(const struct process *process)
{
	// Counting is slow, so skip it for a limit that even all tasks of the machine stay under.
	enum {
		PLENTY = 1024
	};
	uint64_t spare = cgroup_spare_tasks(process), limit = soft_limit(process, "Max processes");
	struct buffer load = { 0 };
	const char *all =
		text_read_file(-1, "/proc/loadavg", &load) ? NULL : strchr(buffer_text(&load), '/');
	bool distant = all && limit > strtoull(all + 1, NULL, 10) + PLENTY;
	buffer_deinit(&load);
	if (process->uid == 0 || distant)
		return spare;
	return min_u64(spare, subtract_or_zero(limit, count_tasks_of(process->uid)));
}

uint64_t headroom_address_space(const struct process *process)
{
	return subtract_or_zero(soft_limit(process, "Max address space"),
				process_thread_status(process, process->pid, "VmSize:") * KIB);
}

uint64_t headroom_own_memory(void)
{
	struct process self = process_self();
	struct buffer machine = { 0 };
	uint64_t spare, available;
	cgroup_spare_memory(&self, &spare);
	if (text_read_file(-1, "/proc/meminfo", &machine) == 0 &&
	    text_number(buffer_text(&machine), "MemAvailable:", &available))
		spare = min_u64(spare, available * KIB);
	spare = min_u64(spare, headroom_address_space(&self));
	buffer_deinit(&machine);
	process_close(&self);
	return spare;
}

bool is_in_memory(int file)
{
	struct statfs system;
	return fstatfs(file, &system) == 0 &&
	       (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}
