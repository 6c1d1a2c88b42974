#include "hold/ptrace/seccomp.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/child.h"
#include "base/numbers.h"
#include "hold/ptrace/bpf.h"

#define MAX_FILTERS 4096

enum verdict {
	ALLOWED,
	FORBIDDEN,
	UNKNOWN
};

static bool is_harmless(const struct seccomp_data *call, uint32_t result)
{
	uint32_t action = result & SECCOMP_RET_ACTION_FULL;
	// Older profiles refuse close_range with an error, and the stub does without it. An error
	// of 0 would pass for success.
	if (action == SECCOMP_RET_ERRNO)
		return call->nr == SYS_close_range && result & SECCOMP_RET_DATA;
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

// The kernel shows filters only to a tracer with CAP_SYS_ADMIN and no filter of its own.
static enum verdict evaluate_filters(pid_t thread, enum stub_use use)
{
	struct sock_filter program[BPF_MAXINSNS];
	struct seccomp_data calls[MAX_STUB_CALLS];
	size_t call_count = stub_calls_list(use, calls);
	for (unsigned long index = 0; index < MAX_FILTERS; index++) {
		long length = ptrace(PTRACE_SECCOMP_GET_FILTER, thread, index, program);
		if (length < 0)
			return errno == ENOENT && index > 0 ? ALLOWED : UNKNOWN;
		for (size_t i = 0; i < call_count; i++)
			if (!is_harmless(&calls[i],
					 bpf_evaluate(program, (size_t)length, &calls[i])))
				return FORBIDDEN;
	}
	return UNKNOWN;
}

// The oldest ancestor that has as many filters, and so the same ones: filters are inherited and
// only ever added. 0 when that one was put into its pid namespace from outside.
static pid_t origin_of_filters(pid_t pid, uint64_t count)
{
	pid_t origin = -1;
	for (int i = 0; i < MAX_PARENT_PROCESSES && pid > 0; i++) {
		struct process process;
		struct error *error = process_open(pid, &process);
		uint64_t own_count;
		bool same = !error &&
			    process_status(&process, "Seccomp_filters:", &own_count) == 0 &&
			    own_count == count;
		error_discard(error);
		process_close(&process);
		if (!same)
			return origin;
		origin = pid;
		pid = process_parent(pid);
	}
	return pid ? -1 : 0;
}

enum likeness {
	UNRELATED,
	MAYBE_OURS,
	OURS
};

static enum likeness compare_filters(const struct process *process, pid_t thread)
{
	uint64_t count;
	if (process_thread_status(process, thread, "Seccomp_filters:", &count) != 0)
		return UNRELATED;
	pid_t origin = count ? origin_of_filters(getpid(), count) : -1;
	if (origin < 0 || origin != origin_of_filters(process->pid, count))
		return UNRELATED;
	// A runtime gives `docker exec` the profile of the container that it enters.
	if (origin > 0 || process_shares_namespace(process, "mnt"))
		return OURS;
	// The containers of a pod share a network, and the pod's profile unless one names its own.
	return process_shares_namespace(process, "net") ? MAYBE_OURS : UNRELATED;
}

static void rehearse_fork(void)
{
	syscall(SYS_close_range, UINT32_MAX, UINT32_MAX, 0);
	close(-1);
	pid_t child = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
	if (child <= 0 || waitpid(child, NULL, __WALL) != child)
		_exit(child != 0);
	inject_rehearse();
}

static void rehearse_lease(void)
{
	timer_t timer;
	if (madvise(NULL, 0, MADV_DONTNEED) != 0 ||
	    timer_create(CLOCK_MONOTONIC, NULL, &timer) != 0 ||
	    timer_settime(timer, 0, &(struct itimerspec){ 0 }, NULL) != 0)
		_exit(1);
}

static int end_at_once(void *context)
{
	return context != NULL;
}

// Any of the later calls may fail, as long as none ends the process.
static void rehearse_twin(void)
{
	static _Alignas(16) char stack[16 * KIB];
	for (int files = 0; files <= CLONE_FILES; files += CLONE_FILES) {
		int status,
			twin = clone(end_at_once, stack + sizeof(stack), CLONE_VM | files, NULL);
		if (twin < 0 || waitpid(twin, &status, __WALL) != twin || status)
			_exit(1);
	}
	madvise(NULL, 0, ADVICE_COLD);
	madvise(NULL, 0, ADVICE_POPULATE_WRITE);
	madvise(NULL, 0, ADVICE_COLLAPSE);
	syscall(SYS_execve, "", NULL, NULL);
	prctl(PR_SET_NAME, "");
	int file = memfd_create("", 0);
	(void)!ftruncate(file, 0);
	(void)!mmap(NULL, MIB, PROT_READ, FUSE_MAP_FLAGS | MAP_LOCKED, file, 0);
}

// We may lack the JVM's privilege for the first call, so only the second must succeed.
static void rehearse_protection(void)
{
	syscall(SYS_userfaultfd, USERFAULT_FLAGS);
	if (syscall(SYS_userfaultfd, USERFAULT_FLAGS | UFFD_USER_MODE_ONLY) < 0)
		_exit(1);
}

static enum verdict rehearse(enum stub_use use)
{
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		if (use == STUB_TO_PROTECT)
			rehearse_protection();
		if (use == STUB_TO_TWIN || use == STUB_TO_PROTECT)
			rehearse_twin();
		if (use == STUB_TO_ASK) {
			sigaction(SIGQUIT, NULL, &(struct sigaction){ 0 });
		} else {
			rehearse_lease();
			rehearse_fork();
		}
		// Ends this thread only: the process lasts as long as the stub's helper.
		syscall(SYS_exit, 0);
	}
	int status = child_wait(child);
	return status < 0 ? UNKNOWN : status ? FORBIDDEN : ALLOWED;
}

static bool may_have_filters(const struct process *process, pid_t thread)
{
	uint64_t mode;
	return process_thread_status(process, thread, "Seccomp:", &mode) != 0 || mode;
}

struct error *seccomp_check_stub(const struct process *process, pid_t thread, enum stub_use use,
				 bool trusts_filter)
{
	if (!may_have_filters(process, thread))
		return NULL;
	enum verdict verdict = evaluate_filters(thread, use);
	enum likeness likeness = verdict == UNKNOWN ? compare_filters(process, thread) : UNRELATED;
	if (likeness == MAYBE_OURS && !trusts_filter)
		return error_create(
			EXIT_FAILED, NULL,
			"the JVM's container may have another seccomp profile than ours; "
			"pass --same-seccomp if it has the same");
	if (likeness != UNRELATED)
		verdict = rehearse(use);
	if (verdict == ALLOWED)
		return NULL;
	if (verdict == UNKNOWN)
		return error_create(EXIT_FAILED, NULL,
				    "the JVM has a seccomp filter that we cannot read");
	if (use == STUB_TO_PROTECT &&
	    (likeness == UNRELATED ? evaluate_filters(thread, STUB_TO_TWIN)
				   : rehearse(STUB_TO_TWIN)) == ALLOWED)
		return error_create(EXIT_FAILED, NULL,
				    "the JVM's seccomp filter forbids userfaultfd, which a short "
				    "pause under ZGC needs");
	return error_create(EXIT_FAILED, NULL, "the JVM's seccomp filter forbids %s",
			    use == STUB_TO_ASK ? "asking it" : "a fork");
}

static bool may_read_filters(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
	return prctl(PR_GET_SECCOMP) == 0 && syscall(SYS_capget, &header, sets) == 0 &&
	       sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

struct error *seccomp_foresee(const struct process *process, pid_t thread, enum stub_use use,
			      bool trusts_filter, bool *unsure)
{
	*unsure = may_have_filters(process, thread) && may_read_filters();
	return *unsure ? NULL : seccomp_check_stub(process, thread, use, trusts_filter);
}
