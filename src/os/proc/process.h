// Opens a process, lists its parts, and acts on it.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/containers/buffer.h"
#include "base/containers/vector.h"
#include "os/proc/status.h"

#define MAX_PARENT_PROCESSES 256

typedef VECTOR(int) number_vector;
typedef number_vector pid_vector;

// Fails for a missing or dead process, and for a thread id.
MUST_CHECK struct error *process_open(pid_t pid, struct process *ret);

// Only its pid and directory are set. It works even where /proc is of another pid namespace.
struct process process_self(void);
void process_close(struct process *process);

// Appends the pids of all processes that we can see.
MUST_CHECK struct error *process_list_all(pid_vector *to);

// The time since it was forked, whatever it has executed since; UINT64_MAX if it is gone.
uint64_t process_age(const struct process *process);

// 0 when it has none in our pid namespace; -1 when that cannot be read.
pid_t process_parent(pid_t pid);
bool process_descends_from(pid_t pid, pid_t ancestor);

struct identity {
	uid_t uid;
	gid_t gid;
};

// As root, takes on the process's user; a JVM accepts files and connections only from that user,
// and root is not root in every container. Pass the result to process_act_as afterwards.
struct identity process_act_as_owner(const struct process *process);
void process_act_as(struct identity identity);

// Reads /proc/PID/`name`.
MUST_CHECK struct error *process_read(const struct process *process, const char *name,
				      struct buffer *ret);
MUST_CHECK struct error *process_read_thread(const struct process *process, pid_t thread,
					     const char *name, struct buffer *ret);

// As the process spells it; empty if it cannot be read.
void process_working_directory(const struct process *process, char to[static PATH_MAX]);

// True also if the file cannot be read.
bool process_file_may_mention(const struct process *process, const char *name, const char *text);

// To that thread alone, or with 0 to whichever thread takes it.
MUST_CHECK struct error *process_signal(const struct process *process, pid_t thread, int signal);

// These replace the contents of `ret`.
MUST_CHECK struct error *process_threads(const struct process *process, pid_vector *ret);
MUST_CHECK struct error *process_descriptors(const struct process *process, number_vector *ret);

// Whether another of our own threads runs or waits for a CPU. True also if they cannot be listed.
bool process_self_has_runnable_thread(void);

// The first thread with this name, or 0.
pid_t process_find_thread(const struct process *process, const char *name);

// The thread that has this id in the process's own pid namespace, or 0.
pid_t process_find_inner_thread(const struct process *process, pid_t inner);

// Whether we are in the same namespace of this kind, such as "mnt".
bool process_shares_namespace(const struct process *process, const char *kind);

// Whether it is at the other end of a Unix socket.
bool process_is_peer(const struct process *process, int connection);

// Makes the kernel's OOM killer take this process before any other.
bool process_offer_to_oom_killer(pid_t pid);
