#include "snapshot/arch/inject.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/close_range.h>
#include <sched.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/numbers.h"
#include "hotspot/arch/frames.h"
#include "snapshot/arch/stub_flags.h"

#define SYSCALL_INSTRUCTION_SIZE 2

_Static_assert(STUB_HELPER_FLAGS == (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND |
				     CLONE_THREAD | CLONE_SYSVSEM),
	       "the helper's flags");
_Static_assert(STUB_CHILD_FLAGS == CLONE_FILES, "the child's flags");
_Static_assert(STUB_WAIT_ALL == __WALL, "wait4's flags");
_Static_assert(STUB_CLOSE_UNSHARE == CLOSE_RANGE_UNSHARE, "close_range's flags");
_Static_assert(STUB_SIG_SETMASK == SIG_SETMASK, "rt_sigprocmask's operation");

// What the stub pops, in that order.
struct stub_frame {
	uint64_t all_signals, saved_signals;
	uint64_t rdi, rsi, rdx, r10, r8, flags, rax, rip;
};

static struct error *transfer_registers(int request, pid_t thread,
					struct user_regs_struct *registers)
{
	if (ptrace(request, thread, NULL, registers) == 0)
		return NULL;
	return error_from_errno(EXIT_FAILED, errno, "cannot reach the registers of thread %d",
				thread);
}

struct error *inject_read_call(pid_t thread, struct system_call *ret)
{
	struct user_regs_struct now = { 0 };
	TRY(transfer_registers(PTRACE_GETREGS, thread, &now));
	// The kernel presets the result to ENOSYS on entry.
	*ret = (struct system_call){ .number = (long)now.orig_rax,
				     .arguments = { now.rdi, now.rsi, now.rdx, now.r10, now.r8,
						    now.r9 },
				     .result = (int64_t)now.rax,
				     .entering = (int64_t)now.rax == -ENOSYS };
	return NULL;
}

struct error *inject_replace_call(pid_t thread, long number, uint64_t first, uint64_t second)
{
	struct user_regs_struct registers = { 0 };
	TRY(transfer_registers(PTRACE_GETREGS, thread, &registers));
	registers.orig_rax = (uint64_t)number;
	registers.rdi = first;
	registers.rsi = second;
	return transfer_registers(PTRACE_SETREGS, thread, &registers);
}

bool inject_read_registers(pid_t thread, struct thread_registers *ret)
{
	struct user_regs_struct general = { 0 };
	struct user_fpregs_struct vectors = { 0 };
	return ptrace(PTRACE_GETREGS, thread, NULL, &general) == 0 &&
	       ptrace(PTRACE_GETFPREGS, thread, NULL, &vectors) == 0 &&
	       arch_decode_registers(&general, sizeof(general), &vectors, sizeof(vectors), ret);
}

struct error *inject_hijack(pid_t thread, const struct memory *memory, uint64_t stub)
{
	struct user_regs_struct registers = { 0 };
	TRY(transfer_registers(PTRACE_GETREGS, thread, &registers));
	struct stub_frame frame = { .all_signals = UINT64_MAX,
				    .rdi = registers.rdi,
				    .rsi = registers.rsi,
				    .rdx = registers.rdx,
				    .r10 = registers.r10,
				    .r8 = registers.r8,
				    .flags = registers.eflags,
				    .rax = registers.orig_rax,
				    .rip = registers.rip - SYSCALL_INSTRUCTION_SIZE };
	registers.rsp -= RED_ZONE_SIZE + sizeof(frame);
	TRY(memory_write(memory, registers.rsp, &frame, sizeof(frame)));
	// Cancelling the call with -1 would trip a seccomp allow-list; getpid does nothing too.
	registers.orig_rax = SYS_getpid;
	registers.rip = stub;
	// One write commits it all, so there is no moment at which our death matters.
	return transfer_registers(PTRACE_SETREGS, thread, &registers);
}

size_t inject_list_calls(const struct seccomp_data **ret)
{
#define SOME_ADDRESS 0x7f0000001000
#define CALL(name, ...) \
	{ \
		SYS_##name, AUDIT_ARCH_X86_64, SOME_ADDRESS, \
		{ \
			__VA_ARGS__ \
		} \
	}
	static const struct seccomp_data calls[] = {
		CALL(getpid, 0),
		CALL(rt_sigprocmask, SIG_SETMASK, SOME_ADDRESS, SOME_ADDRESS, 8),
		CALL(rt_sigprocmask, SIG_SETMASK, SOME_ADDRESS, 0, 8),
		CALL(clone, STUB_HELPER_FLAGS),
		CALL(clone, STUB_CHILD_FLAGS),
		CALL(wait4, 1000, 0, __WALL),
		CALL(close_range, 0, UINT32_MAX, CLOSE_RANGE_UNSHARE),
		CALL(munmap, SOME_ADDRESS, 4 * KIB),
		CALL(exit, 0),
	};
	*ret = calls;
	return COUNT_OF(calls);
}
