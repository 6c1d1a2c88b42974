#include "target/cgroup.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "target/paths.h"

#define MAX_DEPTH 64
#define INITIAL_CGROUP_NAMESPACE_INODE 0xeffffffbU // PROC_CGROUP_INIT_INO in Linux

// What one cgroup leaves spare, or CGROUP_UNLIMITED.
typedef uint64_t spare_function(int directory);

struct membership {
	const char *controller;
	bool unified; // version 2
	char path[PATH_MAX];
};

static bool list_has(const char *list, const char *word)
{
	size_t length = strlen(word);
	for (const char *at = list; (at = strstr(at, word)); at += length)
		if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ','))
			return true;
	return false;
}

// Lines read "4:memory:/path" in version 1 and "0::/path" in version 2.
static bool find_membership(const char *text, struct membership *membership)
{
	bool found = false;
	for (const char *line = text; *line; line = text_next_line(line)) {
		char controllers[256];
		if (sscanf(line, "0::%4095[^\n]", membership->path) == 1)
			found = membership->unified = true;
		else if (sscanf(line, "%*[0-9]:%255[^:]", controllers) == 1 &&
			 list_has(controllers, membership->controller)) {
			membership->unified = false;
			return sscanf(line, "%*[0-9]:%*[^:]:%4095[^\n]", membership->path) == 1;
		}
	}
	return found;
}

// Where `viewer` has the cgroup mounted, according to one line of its mountinfo.
static int open_in_mount(const struct process *viewer, const char *line,
			 const struct membership *membership)
{
	char root[PATH_MAX], mount_point[PATH_MAX], type[32], options[256], path[2 * PATH_MAX];
	const char *tail = strstr(line, " - ");
	if (!tail || sscanf(line, "%*s %*s %*s %4095s %4095s", root, mount_point) != 2 ||
	    sscanf(tail, " - %31s %*s %255s", type, options) != 2)
		return -1;
	if (strcmp(type, membership->unified ? "cgroup2" : "cgroup") != 0 ||
	    (!membership->unified && !list_has(options, membership->controller)))
		return -1;
	// The kernel spells both the mount's root and the cgroup from our cgroup namespace.
	size_t root_length = strcmp(root, "/") ? strlen(root) : 0;
	if (strncmp(membership->path, root, root_length) != 0)
		return -1;
	const char *below = membership->path + root_length;
	if ((*below && *below != '/') || text_starts_with(below, "/.."))
		return -1;
	snprintf(path, sizeof(path), "%s%s", mount_point, below);
	return process_open_path(viewer, path);
}

static int open_cgroup(const struct process *viewer, const struct membership *membership)
{
	struct buffer mounts = { 0 };
	int directory = -1;
	error_free(process_read(viewer, "mountinfo", &mounts));
	for (const char *line = buffer_text(&mounts); *line && directory < 0;
	     line = text_next_line(line))
		directory = open_in_mount(viewer, line, membership);
	buffer_deinit(&mounts);
	return directory;
}

static bool is_cgroup(int directory)
{
	struct statfs system;
	return fstatfs(directory, &system) == 0 &&
	       (system.f_type == CGROUP_SUPER_MAGIC || system.f_type == CGROUP2_SUPER_MAGIC);
}

static bool is_true_root(const struct membership *membership)
{
	struct stat namespace;
	return strcmp(membership->path, "/") == 0 &&
	       (stat("/proc/self/ns/cgroup", &namespace) != 0 ||
		namespace.st_ino == INITIAL_CGROUP_NAMESPACE_INODE);
}

static bool least_spare(const struct process *process, const char *controller,
			spare_function *spare, uint64_t *ret)
{
	*ret = CGROUP_UNLIMITED;
	struct membership membership = { .controller = controller };
	struct buffer text = { 0 };
	bool is_member = text_read_file(process->directory, "cgroup", &text) == 0 &&
			 find_membership(buffer_text(&text), &membership);
	buffer_deinit(&text);
	if (!is_member || is_true_root(&membership))
		return true;

	// Our own mounts may show more ancestors; a sidecar sees the cgroup only in the target's.
	struct process self = process_self();
	int directory = open_cgroup(&self, &membership);
	process_close(&self);
	if (directory < 0)
		directory = open_cgroup(process, &membership);
	unsigned depth = 0;
	for (; directory >= 0 && depth < MAX_DEPTH && is_cgroup(directory); depth++) {
		*ret = min_u64(*ret, spare(directory));
		int parent = openat(directory, "..", O_PATH | O_CLOEXEC);
		close(directory);
		directory = parent;
	}
	if (directory >= 0)
		close(directory);
	return depth > 0;
}

// Number `position` in a file; `absent` for a missing file, "max" or -1.
static uint64_t read_number(int directory, const char *name, unsigned position, uint64_t absent)
{
	struct buffer text = { 0 };
	uint64_t number = absent;
	if (text_read_file(directory, name, &text) == 0) {
		const char *at = buffer_text(&text);
		for (; position > 0 && strchr(at, ' '); position--)
			at = strchr(at, ' ') + 1;
		if (isdigit((unsigned char)*at))
			number = strtoull(at, NULL, 10);
	}
	buffer_deinit(&text);
	return number;
}

static uint64_t read_limit(int directory, const char *name)
{
	return read_number(directory, name, 0, CGROUP_UNLIMITED);
}

static uint64_t spare_memory(int directory)
{
	struct buffer text = { 0 };
	const char *stat =
		text_read_file(directory, "memory.stat", &text) ? "" : buffer_text(&text);
	// Past memory.high the kernel throttles the JVM, which is harm too.
	uint64_t limit =
		min_u64(read_limit(directory, "memory.max"), read_limit(directory, "memory.high"));
	uint64_t used = read_number(directory, "memory.current", 0, 0), active = 0, inactive = 0;
	if (text_number(stat, "hierarchical_memory_limit", &limit)) {
		used = read_number(directory, "memory.usage_in_bytes", 0, 0);
		text_number(stat, "total_active_file", &active);
		text_number(stat, "total_inactive_file", &inactive);
	} else {
		text_number(stat, "active_file", &active);
		text_number(stat, "inactive_file", &inactive);
	}
	buffer_deinit(&text);
	if (limit == CGROUP_UNLIMITED)
		return limit;
	return subtract_or_zero(limit, subtract_or_zero(used, active + inactive));
}

static uint64_t spare_tasks(int directory)
{
	uint64_t limit = read_limit(directory, "pids.max");
	if (limit == CGROUP_UNLIMITED)
		return limit;
	return subtract_or_zero(limit, read_number(directory, "pids.current", 0, 0));
}

static uint64_t quota_in_cpus(int directory)
{
	uint64_t quota = read_limit(directory, "cpu.max");
	uint64_t period = read_number(directory, "cpu.max", 1, 0);
	if (!period) {
		quota = read_limit(directory, "cpu.cfs_quota_us");
		period = read_number(directory, "cpu.cfs_period_us", 0, 0);
	}
	return quota == CGROUP_UNLIMITED || !period ? CGROUP_UNLIMITED : divide_up(quota, period);
}

bool cgroup_spare_memory(const struct process *process, uint64_t *ret)
{
	return least_spare(process, "memory", spare_memory, ret);
}

uint64_t cgroup_spare_tasks(const struct process *process)
{
	uint64_t spare;
	least_spare(process, "pids", spare_tasks, &spare);
	return spare;
}

unsigned cgroup_own_cpus(void)
{
	cpu_set_t allowed;
	uint64_t cpus = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
				? (uint64_t)CPU_COUNT(&allowed)
				: (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	struct process self = process_self();
	uint64_t quota;
	least_spare(&self, "cpu", quota_in_cpus, &quota);
	process_close(&self);
	return (unsigned)max_u64(1, min_u64(cpus, quota));
}
