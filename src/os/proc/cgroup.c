#include "os/proc/cgroup.h"

#include <ctype.h>
#include <errno.h>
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
#include "os/proc/paths.h"

#define MAX_DEPTH 64
#define INITIAL_CGROUP_NAMESPACE_INODE 0xeffffffbU // PROC_CGROUP_INIT_INO in Linux

// A cgroup's directory. It remembers a file that could not be read.
struct cgroup {
	int directory;
	bool unified; // version 2
	bool unreadable;
};

// What one cgroup leaves spare, or CGROUP_UNLIMITED.
typedef uint64_t spare_function(struct cgroup *cgroup);

struct membership {
	const char *controller;
	bool unified;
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
	error_discard(process_read(viewer, "mountinfo", &mounts));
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
	       (stat("/proc/self/ns/cgroup", &namespace) == 0
			? namespace.st_ino == INITIAL_CGROUP_NAMESPACE_INODE
			: errno == ENOENT);
}

static void close_cgroup(const struct cgroup *cgroup)
{
	if (cgroup->directory >= 0)
		close(cgroup->directory);
}

// A controller that is not enabled has no files.
static const char *read_file(struct cgroup *cgroup, const char *name, struct buffer *text)
{
	int errnum = text_read_file(cgroup->directory, name, text);
	cgroup->unreadable |= errnum && errnum != ENOENT;
	return errnum ? "" : buffer_text(text);
}

// Number `position` in a file; CGROUP_UNLIMITED for a missing file, "max" or -1.
static uint64_t read_number(struct cgroup *cgroup, const char *name, unsigned position)
{
	struct buffer text = { 0 };
	const char *at = read_file(cgroup, name, &text);
	for (; position > 0 && strchr(at, ' '); position--)
		at = strchr(at, ' ') + 1;
	uint64_t number = isdigit((unsigned char)*at) ? strtoull(at, NULL, 10) : CGROUP_UNLIMITED;
	buffer_deinit(&text);
	// Version 1 spells "none" as the largest number of pages.
	return number < UNKNOWN_SIZE ? number : CGROUP_UNLIMITED;
}

static uint64_t spare_below(struct cgroup *cgroup, uint64_t limit)
{
	if (limit == CGROUP_UNLIMITED)
		return limit;
	struct buffer text = { 0 };
	uint64_t active = 0, inactive = 0, slab = 0;
	const char *stat = read_file(cgroup, "memory.stat", &text);
	text_number(stat, cgroup->unified ? "active_file" : "total_active_file", &active);
	text_number(stat, cgroup->unified ? "inactive_file" : "total_inactive_file", &inactive);
	text_number(stat, "slab_reclaimable", &slab);
	buffer_deinit(&text);
	uint64_t used = read_number(
		cgroup, cgroup->unified ? "memory.current" : "memory.usage_in_bytes", 0);
	return subtract_or_zero(limit, subtract_or_zero(used, active + inactive + slab));
}

static uint64_t spare_memory(struct cgroup *cgroup)
{
	if (!cgroup->unified)
		return spare_below(cgroup, read_number(cgroup, "memory.limit_in_bytes", 0));
	// Past memory.high the kernel throttles the JVM, which is harm too.
	return spare_below(cgroup, min_u64(read_number(cgroup, "memory.max", 0),
					   read_number(cgroup, "memory.high", 0)));
}

static uint64_t spare_tasks(struct cgroup *cgroup)
{
	uint64_t limit = read_number(cgroup, "pids.max", 0);
	if (limit == CGROUP_UNLIMITED)
		return limit;
	return subtract_or_zero(limit, read_number(cgroup, "pids.current", 0));
}

static uint64_t quota_in_cpus(struct cgroup *cgroup)
{
	uint64_t quota = read_number(cgroup, cgroup->unified ? "cpu.max" : "cpu.cfs_quota_us", 0);
	uint64_t period = cgroup->unified ? read_number(cgroup, "cpu.max", 1)
					  : read_number(cgroup, "cpu.cfs_period_us", 0);
	return quota == CGROUP_UNLIMITED || !period || period == CGROUP_UNLIMITED
		       ? CGROUP_UNLIMITED
		       : divide_up(quota, period);
}

// Leaves `top` open at the highest ancestor that we can see, or with no directory if no cgroup
// can limit the process. False if its cgroup cannot be found or read.
static bool least_spare(const struct process *process, const char *controller,
			spare_function *spare, struct cgroup *top, uint64_t *ret)
{
	*ret = CGROUP_UNLIMITED;
	*top = (struct cgroup){ .directory = -1 };
	struct membership membership = { .controller = controller };
	struct buffer text = { 0 };
	int errnum = text_read_file(process->directory, "cgroup", &text);
	bool is_member = !errnum && find_membership(buffer_text(&text), &membership);
	buffer_deinit(&text);
	if (!is_member || is_true_root(&membership))
		return !errnum || errnum == ENOENT;

	// Our own mounts may show more ancestors; a sidecar sees the cgroup only in the target's.
	struct process self = process_self();
	int next = open_cgroup(&self, &membership);
	process_close(&self);
	if (next < 0)
		next = open_cgroup(process, &membership);
	top->unified = membership.unified;
	for (int depth = 0; next >= 0 && depth < MAX_DEPTH && is_cgroup(next); depth++) {
		close_cgroup(top);
		top->directory = next;
		*ret = min_u64(*ret, spare(top));
		next = openat(top->directory, "..", O_PATH | O_CLOEXEC);
	}
	if (next >= 0)
		close(next);
	return top->directory >= 0 && !top->unreadable;
}

// Version 1 tells the tightest limit of all ancestors. Version 2 tells nothing, so a limit that we
// can see is taken for the tightest, as Kubernetes and Docker arrange it.
static uint64_t limit_above(struct cgroup *top, bool has_visible_limit)
{
	if (top->directory < 0)
		return CGROUP_UNLIMITED;
	if (top->unified) {
		// Only the true root lacks this file.
		bool is_root =
			faccessat(top->directory, "cgroup.events", F_OK, 0) != 0 && errno == ENOENT;
		return is_root || has_visible_limit ? CGROUP_UNLIMITED : 0;
	}
	struct buffer text = { 0 };
	uint64_t limit = 0;
	text_number(read_file(top, "memory.stat", &text), "hierarchical_memory_limit", &limit);
	buffer_deinit(&text);
	bool is_tighter =
		limit < min_u64(read_number(top, "memory.limit_in_bytes", 0), UNKNOWN_SIZE);
	return is_tighter ? limit : CGROUP_UNLIMITED;
}

bool cgroup_read_memory(const struct process *process, struct cgroup_memory *ret)
{
	struct cgroup top;
	bool seen = least_spare(process, "memory", spare_memory, &top, &ret->spare);
	ret->hidden_limit = seen ? limit_above(&top, ret->spare != CGROUP_UNLIMITED) : 0;
	if (ret->hidden_limit && ret->hidden_limit != CGROUP_UNLIMITED)
		ret->spare = min_u64(ret->spare, spare_below(&top, ret->hidden_limit));
	close_cgroup(&top);
	return seen;
}

bool cgroup_spare_tasks(const struct process *process, uint64_t *ret)
{
	struct cgroup top;
	bool seen = least_spare(process, "pids", spare_tasks, &top, ret);
	close_cgroup(&top);
	return seen;
}

unsigned cgroup_own_cpus(void)
{
	cpu_set_t allowed;
	uint64_t cpus = sched_getaffinity(0, sizeof(allowed), &allowed) == 0
				? (uint64_t)CPU_COUNT(&allowed)
				: (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	struct process self = process_self();
	uint64_t quota;
	struct cgroup top;
	least_spare(&self, "cpu", quota_in_cpus, &top, &quota);
	close_cgroup(&top);
	process_close(&self);
	return (unsigned)max_u64(1, min_u64(cpus, quota));
}
