// The system calls that we may have the JVM or its child make.
#pragma once

#include <fcntl.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>

#define MAX_STUB_CALLS 32
#define TWIN_MAP_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS)
#define FUSE_MAP_FLAGS (MAP_SHARED | MAP_POPULATE)
#define USERFAULT_FLAGS (O_CLOEXEC | O_NONBLOCK)
// For madvise. Older C libraries lack their names.
#define ADVICE_COLD 20
#define ADVICE_POPULATE_WRITE 23
#define ADVICE_COLLAPSE 25

enum stub_use {
	STUB_TO_FORK,
	STUB_TO_TWIN,	 // which may become a fuse
	STUB_TO_PROTECT, // a twin that makes a userfaultfd
	STUB_TO_ASK	 // for a signal's handler
};

// As a seccomp filter sees them. Gives their number.
size_t stub_calls_list(enum stub_use use, struct seccomp_data ret[static MAX_STUB_CALLS]);
