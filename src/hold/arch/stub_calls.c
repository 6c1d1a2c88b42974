#include "hold/arch/stub_calls.h"

#include <linux/close_range.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base/numbers.h"
#include "hold/arch/inject.h"
#include "hold/arch/stub_flags.h"

_Static_assert(STUB_HELPER_FLAGS == (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND |
				     CLONE_THREAD | CLONE_SYSVSEM),
	       "the helper's flags");
_Static_assert(STUB_CHILD_FLAGS == CLONE_FILES, "the child's flags");
_Static_assert(STUB_WAIT_ALL == __WALL, "wait4's flags");
_Static_assert(STUB_CLOSE_UNSHARE == CLOSE_RANGE_UNSHARE, "close_range's flags");
_Static_assert(STUB_SIG_SETMASK == SIG_SETMASK, "rt_sigprocmask's operation");

#define SOME_ADDRESS 0x7f0000001000
#define TO_ASK (1U << STUB_TO_ASK)
#define TO_PROTECT (1U << STUB_TO_PROTECT)
#define TO_TWIN (1U << STUB_TO_TWIN | TO_PROTECT)
#define TO_FORK (1U << STUB_TO_FORK | TO_TWIN)

static const struct {
	unsigned uses;
	int number;
	uint64_t arguments[6];
} calls[] = {
	{ TO_ASK, SYS_rt_sigaction, { SIGQUIT, 0, SOME_ADDRESS, KERNEL_SIGSET_SIZE } },
	{ TO_ASK | TO_FORK, SYS_rt_sigreturn, { 0 } },
	{ TO_FORK, SYS_close_range, { UINT32_MAX, UINT32_MAX } },
	{ TO_FORK,
	  SYS_rt_sigprocmask,
	  { SIG_SETMASK, SOME_ADDRESS, SOME_ADDRESS, KERNEL_SIGSET_SIZE } },
	{ TO_FORK, SYS_rt_sigprocmask, { SIG_SETMASK, SOME_ADDRESS, 0, KERNEL_SIGSET_SIZE } },
	{ TO_FORK, SYS_clone, { STUB_HELPER_FLAGS } },
	{ TO_FORK, SYS_clone, { STUB_CHILD_FLAGS } },
	{ TO_FORK, SYS_clone, { 0 } },
	{ TO_FORK, SYS_wait4, { 1000, 0, __WALL } },
	{ TO_FORK, SYS_close_range, { 0, UINT32_MAX, CLOSE_RANGE_UNSHARE } },
	{ TO_FORK, SYS_close, { 1000 } },
	{ TO_FORK, SYS_close, { UINT32_MAX } },
	{ TO_FORK, SYS_munmap, { SOME_ADDRESS, 4 * KIB } },
	{ TO_FORK, SYS_exit, { 0 } },
	{ TO_FORK, SYS_madvise, { SOME_ADDRESS, 4 * KIB, MADV_DONTNEED } },
	{ TO_FORK, SYS_timer_create, { CLOCK_MONOTONIC, SOME_ADDRESS, SOME_ADDRESS } },
	{ TO_FORK, SYS_timer_settime, { 0, 0, SOME_ADDRESS, 0 } },
	{ TO_TWIN, SYS_clone, { STUB_CHILD_FLAGS | CLONE_VM } },
	{ TO_TWIN, SYS_clone, { CLONE_VM } },
	{ TO_TWIN, SYS_mmap, { 0, 4 * KIB, PROT_READ | PROT_WRITE, TWIN_MAP_FLAGS } },
	{ TO_TWIN, SYS_madvise, { SOME_ADDRESS, 4 * KIB, ADVICE_COLD } },
	{ TO_TWIN, SYS_madvise, { SOME_ADDRESS, 4 * KIB, ADVICE_POPULATE_WRITE } },
	{ TO_TWIN, SYS_madvise, { SOME_ADDRESS, 4 * KIB, ADVICE_COLLAPSE } },
	{ TO_TWIN, SYS_execve, { SOME_ADDRESS, SOME_ADDRESS } },
	{ TO_TWIN, SYS_prctl, { PR_SET_NAME, SOME_ADDRESS } },
	{ TO_TWIN, SYS_memfd_create, { SOME_ADDRESS } },
	{ TO_TWIN, SYS_ftruncate, { 0, MIB } },
	{ TO_TWIN, SYS_mmap, { 0, MIB, PROT_READ, FUSE_MAP_FLAGS } },
	{ TO_TWIN, SYS_mmap, { 0, MIB, PROT_READ, FUSE_MAP_FLAGS | MAP_LOCKED } },
	{ TO_PROTECT, SYS_userfaultfd, { USERFAULT_FLAGS } },
};

_Static_assert(COUNT_OF(calls) <= MAX_STUB_CALLS, "the list has room");

size_t stub_calls_list(enum stub_use use, struct seccomp_data ret[static MAX_STUB_CALLS])
{
	size_t count = 0;
	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		if (!(calls[i].uses >> use & 1))
			continue;
		ret[count] = (struct seccomp_data){ .nr = calls[i].number,
						    .arch = INJECT_AUDIT_ARCH,
						    .instruction_pointer = SOME_ADDRESS };
		memcpy(ret[count++].args, calls[i].arguments, sizeof(calls[i].arguments));
	}
	return count;
}
