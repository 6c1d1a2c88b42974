#include "hold/arch/inject.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/close_range.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base/numbers.h"
#include "hold/arch/stub_flags.h"
#include "hotspot/arch/frames.h"

#define SYSCALL_INSTRUCTION_SIZE 2
#define KERNEL_SIGSET_SIZE 8
#define KERNEL_SIGACTION_SIZE 32 // the handler comes first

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
	uint64_t rdi, rsi, rdx, r10, r8, rcx, r11, flags, rax, rip;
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

struct error *inject_find_free_stack(pid_t thread, uint64_t *ret)
{
	struct user_regs_struct registers = { 0 };
	TRY(transfer_registers(PTRACE_GETREGS, thread, &registers));
	*ret = registers.rsp - RED_ZONE_SIZE;
	return NULL;
}

struct error *inject_call_list(pid_t child, uint64_t stub, uint64_t list)
{
	struct user_regs_struct registers = { 0 };
	TRY(transfer_registers(PTRACE_GETREGS, child, &registers));
	// In place of the exit that it may be entering. A filter could dislike a skipped call.
	registers.orig_rax = SYS_close;
	registers.rdi = UINT32_MAX;
	registers.rip = stub + ((uintptr_t)fork_stub_calls - (uintptr_t)fork_stub);
	registers.rsp = list;
	return transfer_registers(PTRACE_SETREGS, child, &registers);
}

static bool is_in_call(const struct user_regs_struct *registers)
{
	return (int64_t)registers->orig_rax >= 0;
}

// Saves on the thread's stack what the stub restores, and moves the stack pointer below that.
static struct error *push_frame(pid_t thread, const struct memory *memory,
				struct user_regs_struct *ret)
{
	TRY(transfer_registers(PTRACE_GETREGS, thread, ret));
	struct stub_frame frame = { .all_signals = UINT64_MAX,
				    .rdi = ret->rdi,
				    .rsi = ret->rsi,
				    .rdx = ret->rdx,
				    .r10 = ret->r10,
				    .r8 = ret->r8,
				    .rcx = ret->rcx,
				    .r11 = ret->r11,
				    .flags = ret->eflags,
				    .rax = ret->rax,
				    .rip = ret->rip };
	if (is_in_call(ret)) {
		frame.rax = ret->orig_rax;
		frame.rip -= SYSCALL_INSTRUCTION_SIZE;
	}
	ret->rsp -= RED_ZONE_SIZE + sizeof(frame);
	return memory_write(memory, ret->rsp, &frame, sizeof(frame));
}

struct error *inject_fork(pid_t thread, const struct memory *memory, uint64_t stub,
			  bool tries_close_range)
{
	struct user_regs_struct registers = { 0 };
	TRY(push_frame(thread, memory, &registers));
	uint64_t call = tries_close_range ? SYS_close_range : SYS_close;
	// No descriptor has this number.
	registers.rdi = registers.rsi = UINT32_MAX;
	registers.rdx = 0;
	if (is_in_call(&registers)) {
		registers.orig_rax = call;
		registers.rip = stub + SYSCALL_INSTRUCTION_SIZE;
	} else {
		registers.rax = call;
		registers.rip = stub;
	}
	// One write commits it all, so there is no moment at which our death matters.
	return transfer_registers(PTRACE_SETREGS, thread, &registers);
}

struct error *inject_ask_handler(pid_t thread, const struct memory *memory, uint64_t stub,
				 int signal, uint64_t *ret)
{
	struct user_regs_struct registers = { 0 };
	TRY(push_frame(thread, memory, &registers));
	*ret = registers.rsp - KERNEL_SIGACTION_SIZE;
	registers.orig_rax = SYS_rt_sigaction;
	registers.rdi = (unsigned)signal;
	registers.rsi = 0;
	registers.rdx = *ret;
	registers.r10 = KERNEL_SIGSET_SIZE;
	uint64_t offset = (uintptr_t)fork_stub_return - (uintptr_t)fork_stub;
	registers.rip = stub + offset;
	return transfer_registers(PTRACE_SETREGS, thread, &registers);
}

size_t inject_list_calls(enum stub_use use, const struct seccomp_data **ret)
{
#define SOME_ADDRESS 0x7f0000001000
#define CALL(name, ...) \
	{ \
		SYS_##name, AUDIT_ARCH_X86_64, SOME_ADDRESS, \
		{ \
			__VA_ARGS__ \
		} \
	}
	static const struct seccomp_data to_ask[] = {
		CALL(rt_sigaction, SIGQUIT, 0, SOME_ADDRESS, KERNEL_SIGSET_SIZE),
	};
	static const struct seccomp_data to_fork[] = {
		CALL(close_range, UINT32_MAX, UINT32_MAX),
		CALL(rt_sigprocmask, SIG_SETMASK, SOME_ADDRESS, SOME_ADDRESS, KERNEL_SIGSET_SIZE),
		CALL(rt_sigprocmask, SIG_SETMASK, SOME_ADDRESS, 0, KERNEL_SIGSET_SIZE),
		CALL(clone, STUB_HELPER_FLAGS),
		CALL(clone, STUB_CHILD_FLAGS),
		CALL(clone, 0),
		CALL(wait4, 1000, 0, __WALL),
		CALL(close_range, 0, UINT32_MAX, CLOSE_RANGE_UNSHARE),
		CALL(close, 1000),
		CALL(close, UINT32_MAX),
		CALL(munmap, SOME_ADDRESS, 4 * KIB),
		CALL(exit, 0),
		CALL(madvise, SOME_ADDRESS, 4 * KIB, MADV_DONTNEED),
		CALL(timer_create, (uint64_t)-8006, SOME_ADDRESS, SOME_ADDRESS),
		CALL(timer_settime, 0, TIMER_ABSTIME, SOME_ADDRESS, 0),
	};
	enum {
		ONLY_TO_BUDGET = 3 // the last ones
	};
	*ret = use == STUB_TO_ASK ? to_ask : to_fork;
	if (use == STUB_TO_ASK)
		return COUNT_OF(to_ask);
	return COUNT_OF(to_fork) - (use == STUB_TO_BUDGET ? 0 : ONLY_TO_BUDGET);
}
