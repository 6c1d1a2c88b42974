#include "os/proc/cgroup_chain.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "os/proc/paths.h"

#define INITIAL_CGROUP_NAMESPACE_INODE 0xeffffffbU // PROC_CGROUP_INIT_INO in Linux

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

bool cgroup_chain_open(const struct process *process, const char *controller,
		       struct cgroup_chain *ret)
{
	*ret = (struct cgroup_chain){ 0 };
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
	ret->unified = membership.unified;
	while (next >= 0 && ret->count < MAX_CGROUP_DEPTH && is_cgroup(next)) {
		ret->directories[ret->count++] = next;
		next = openat(next, "..", O_PATH | O_CLOEXEC);
	}
	if (next >= 0)
		close(next);
	return ret->count > 0;
}

void cgroup_chain_close(struct cgroup_chain *chain)
{
	while (chain->count > 0)
		close(chain->directories[--chain->count]);
}

bool cgroup_chain_has(const struct cgroup_chain *chain, int directory)
{
	struct stat wanted, status;
	for (unsigned i = 0; i < chain->count; i++)
		if (fstat(directory, &wanted) == 0 && fstat(chain->directories[i], &status) == 0 &&
		    status.st_dev == wanted.st_dev && status.st_ino == wanted.st_ino)
			return true;
	return false;
}
