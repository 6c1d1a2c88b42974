#include "os/proc/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/text.h"
#include "os/proc/access.h"

static const char FIND_THE_PID[] = "pass the pid of a running JVM; `heapdump check` lists them";

// The last of at most `limit` numbers on the line of `key`.
static uint64_t last_number(const char *status, const char *key, unsigned limit, uint64_t absent)
{
	uint64_t number = absent;
	const char *at = text_value(status, key);
	for (char *end; at && limit > 0 && *at != '\n' && *at; at = end, limit--)
		number = strtoull(at, &end, 10);
	return number;
}

static struct error *parse_status(struct process *process, const char *status)
{
	pid_t leader = (pid_t)last_number(status, "Tgid:", 1, 0);
	if (leader != process->pid)
		return error_with_remedy(error_create(EXIT_NO_JVM, NULL,
						      "%d is a thread of process %d, not a process",
						      process->pid, leader),
					 "use -p %d", leader);
	const char *name = text_value(status, "Name:");
	if (name)
		snprintf(process->name, sizeof(process->name), "%.*s", (int)strcspn(name, "\n"),
			 name);
	TEXT_COPY(process->temp_directory, "/tmp");
	process->inner_pid = (pid_t)last_number(status, "NStgid:", 64, (uint64_t)process->pid);
	process->uid = (uid_t)last_number(status, "Uid:", 2, 0);
	process->gid = (gid_t)last_number(status, "Gid:", 2, 0);
	return NULL;
}

static int open_directory(pid_t thread)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%d", thread);
	return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

// After its main thread's pthread_exit a process lives on, but /proc/PID shows no memory and no
// files. The directory of another thread does, and a JVM's VM thread lasts as long as the JVM.
static void look_through_other_thread(struct process *process)
{
	pid_vector threads = { 0 };
	pid_t thread = process_find_thread(process, "VM Thread");
	error_discard(process_threads(process, &threads));
	if (!thread && threads.count > 1)
		thread = threads.items[1];
	VECTOR_FREE(&threads);
	struct process other = *process;
	other.directory = open_directory(thread);
	uint64_t leader;
	if (process_status(&other, "Tgid:", &leader) == 0 && leader == (uint64_t)process->pid) {
		process_close(process);
		*process = other;
	} else {
		process_close(&other);
	}
}

struct error *process_open(pid_t pid, struct process *ret)
{
	*ret = (struct process){ .pid = pid, .directory = open_directory(pid) };
	if (ret->directory < 0) {
		// With hidepid, /proc denies that another user's process exists.
		if (kill(pid, 0) != 0 && errno == ESRCH)
			return error_create(EXIT_NO_JVM, FIND_THE_PID, "there is no process %d",
					    pid);
		return error_create(EXIT_DENIED, "run as the JVM's user, with /proc mounted",
				    "process %d is not visible in /proc", pid);
	}
	struct buffer status = { 0 };
	struct error *error = process_read(ret, "status", &status);
	if (!error)
		error = parse_status(ret, buffer_text(&status));
	buffer_deinit(&status);
	if (!error && process_has_exited(ret)) {
		look_through_other_thread(ret);
		if (process_has_exited(ret))
			error = error_create(EXIT_NO_JVM, FIND_THE_PID, "process %d has exited",
					     pid);
	}
	if (error)
		process_close(ret);
	return error;
}

struct process process_self(void)
{
	return (struct process){ .pid = getpid(),
				 .directory = open("/proc/self", O_PATH | O_CLOEXEC) };
}

void process_close(struct process *process)
{
	if (process->directory >= 0)
		close(process->directory);
	process->directory = -1;
}

struct error *process_read(const struct process *process, const char *name, struct buffer *ret)
{
	int errnum = text_read_file(process->directory, name, ret);
	return errnum ? access_explain(process, errnum, "inspect") : NULL;
}

struct error *process_read_thread(const struct process *process, pid_t thread, const char *name,
				  struct buffer *ret)
{
	char path[64];
	snprintf(path, sizeof(path), "task/%d/%s", thread, name);
	int errnum = text_read_file(process->directory, path, ret);
	if (errnum)
		return error_from_errno(EXIT_FAILED, errnum, "cannot read /proc/%d/%s",
					process->pid, path);
	return NULL;
}

void process_working_directory(const struct process *process, char to[static PATH_MAX])
{
	ssize_t length = readlinkat(process->directory, "cwd", to, PATH_MAX - 1);
	to[length > 0 ? length : 0] = 0;
}

bool process_file_may_mention(const struct process *process, const char *name, const char *text)
{
	struct buffer content = { 0 };
	bool found = text_read_file(process->directory, name, &content) != 0 ||
		     (content.size && memmem(content.bytes, content.size, text, strlen(text)));
	buffer_deinit(&content);
	return found;
}

struct error *process_signal(const struct process *process, pid_t thread, int signal)
{
	if (process_has_exited(process))
		return access_exited(process->pid);
	if (thread)
		return syscall(SYS_tgkill, process->pid, thread, signal) == 0
			       ? NULL
			       : access_explain(process, errno, "signal");
	if (syscall(SYS_pidfd_send_signal, process->directory, signal, NULL, 0) == 0)
		return NULL;
	// Before Linux 5.1, and under seccomp profiles of that age, there is only kill.
	if (errno != ESRCH && kill(process->pid, signal) == 0)
		return NULL;
	return access_explain(process, errno, "signal");
}

// Takes `directory`.
static struct error *list_numbers(int directory, number_vector *to)
{
	DIR *listing = fdopendir(directory);
	if (!listing) {
		close(directory);
		return error_out_of_memory();
	}
	struct error *error = NULL;
	for (const struct dirent *entry; !error && (entry = readdir(listing));)
		if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
			error = VECTOR_PUSH(to, (int)strtol(entry->d_name, NULL, 10));
	closedir(listing);
	return error;
}

static struct error *list_entries(const struct process *process, const char *name,
				  number_vector *ret)
{
	ret->count = 0;
	int directory = openat(process->directory, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return directory < 0 ? access_explain(process, errno, "inspect")
			     : list_numbers(directory, ret);
}

struct error *process_threads(const struct process *process, pid_vector *ret)
{
	return list_entries(process, "task", ret);
}

struct error *process_descriptors(const struct process *process, number_vector *ret)
{
	return list_entries(process, "fdinfo", ret);
}

struct error *process_list_all(pid_vector *to)
{
	int directory = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return error_from_errno(EXIT_FAILED, errno, "cannot list /proc");
	return list_numbers(directory, to);
}

uint64_t process_age(const struct process *process)
{
	enum {
		STAT_START_TIME = 22
	};
	uint64_t ticks, tick = SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	return process_stat(process, STAT_START_TIME, &ticks)
		       ? UINT64_MAX
		       : subtract_or_zero(clock_read(CLOCK_BOOTTIME), ticks * tick);
}

pid_t process_parent(pid_t pid)
{
	struct process process;
	error_discard(process_open(pid, &process));
	uint64_t parent;
	int errnum = process_status(&process, "PPid:", &parent);
	process_close(&process);
	return errnum ? -1 : (pid_t)parent;
}

bool process_descends_from(pid_t pid, pid_t ancestor)
{
	for (int i = 0; i < MAX_PARENT_PROCESSES && pid > 0 && pid != ancestor; i++)
		pid = process_parent(pid);
	return pid == ancestor;
}

struct identity process_act_as_owner(const struct process *process)
{
	struct identity own = { geteuid(), getegid() };
	if (own.uid == 0)
		(void)!(setegid(process->gid) || seteuid(process->uid));
	return own;
}

void process_act_as(struct identity identity)
{
	if (identity.uid == 0)
		(void)!(seteuid(0) || setegid(identity.gid));
}

// The caller is one of them. Its id cannot tell which, where /proc is of another pid namespace.
bool process_self_has_runnable_thread(void)
{
	struct process self = process_self();
	pid_vector threads = { 0 };
	struct buffer stat = { 0 };
	unsigned runnable = 0;
	error_discard(process_threads(&self, &threads));
	for (size_t i = 0; i < threads.count && runnable < 2; i++) {
		struct error *error = process_read_thread(&self, threads.items[i], "stat", &stat);
		const char *name_end = error ? NULL : strrchr(buffer_text(&stat), ')');
		runnable += name_end && text_starts_with(name_end, ") R");
		error_free(error);
	}
	buffer_deinit(&stat);
	VECTOR_FREE(&threads);
	process_close(&self);
	return runnable != 1;
}

pid_t process_find_thread(const struct process *process, const char *name)
{
	pid_vector threads = { 0 };
	struct buffer comm = { 0 };
	pid_t found = 0;
	error_discard(process_threads(process, &threads));
	for (size_t i = 0; i < threads.count && !found; i++) {
		error_discard(process_read_thread(process, threads.items[i], "comm", &comm));
		if (comm.size == strlen(name) + 1 && text_starts_with(buffer_text(&comm), name))
			found = threads.items[i];
	}
	buffer_deinit(&comm);
	VECTOR_FREE(&threads);
	return found;
}

pid_t process_find_inner_thread(const struct process *process, pid_t inner)
{
	pid_vector threads = { 0 };
	struct buffer status = { 0 };
	pid_t found = 0;
	error_discard(process_threads(process, &threads));
	VECTOR_FOR_EACH (thread, &threads) {
		error_discard(process_read_thread(process, *thread, "status", &status));
		if (status.size && last_number(buffer_text(&status), "NSpid:", 64,
					       (uint64_t)*thread) == (uint64_t)inner)
			found = *thread;
	}
	buffer_deinit(&status);
	VECTOR_FREE(&threads);
	return found;
}

bool process_shares_namespace(const struct process *process, const char *kind)
{
	char path[64];
	struct stat ours, theirs;
	snprintf(path, sizeof(path), "/proc/self/ns/%s", kind);
	return stat(path, &ours) == 0 &&
	       fstatat(process->directory, path + strlen("/proc/self/"), &theirs, 0) == 0 &&
	       ours.st_ino == theirs.st_ino;
}

bool process_offer_to_oom_killer(pid_t pid)
{
	char path[48];
	snprintf(path, sizeof(path), "/proc/%d/oom_score_adj", pid);
	int file = open(path, O_WRONLY | O_CLOEXEC);
	if (file < 0)
		return false;
	bool written = write(file, "1000", 4) == 4;
	close(file);
	return written;
}

bool process_is_peer(const struct process *process, int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);
	return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       peer.pid == process->pid;
}
