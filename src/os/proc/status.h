// A process, and what its status files in /proc say.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/attributes.h"

#define UNKNOWN_SIZE ((uint64_t)1 << 56) // nothing has room for it, and sums do not overflow

struct process {
	pid_t pid;
	pid_t inner_pid; // in its own pid namespace
	uid_t uid;	 // effective, in our user namespace
	gid_t gid;
	int directory; // of a live thread in /proc; it cannot come to mean a later process
	char name[32];
	char temp_directory[108]; // where a JVM has its attach socket, whose name can be no longer
};

// A number from a status file, such as "TracerPid:"; 0 where the file has no such line. These
// return 0 or an errno.
MUST_CHECK int process_status(const struct process *process, const char *key, uint64_t *ret);
MUST_CHECK int process_thread_status(const struct process *process, pid_t thread, const char *key,
				     uint64_t *ret);

// A number from its file `stat`, by the field's place in proc(5), from 4 on. Returns 0 or an errno.
MUST_CHECK int process_stat(const struct process *process, int field, uint64_t *ret);

// In bytes, or UNKNOWN_SIZE.
uint64_t process_resident_size(const struct process *process);

// In bytes, as of one moment.
struct resident_sizes {
	uint64_t anonymous, files, shared, swapped;
	uint64_t hugetlb; // which is in none of the others
};

// False if it is gone, or before Linux 4.5.
MUST_CHECK bool process_resident_sizes(const struct process *process, struct resident_sizes *ret);

// Its anonymous memory, with what is swapped or in hugetlb pages; 0 where the above is false.
uint64_t process_private_size(const struct process *process);

// The letter that ps shows; 'X' when the process is gone.
char process_state(const struct process *process);
bool process_has_exited(const struct process *process);
// Also true from a SIGKILL on. The kernel may take back its memory before it gets to exit.
bool process_is_dying(const struct process *process);
bool process_catches_signal(const struct process *process, int signal);
