// Runs a command under a seccomp filter: confine POLICY COMMAND...
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ALLOW SECCOMP_RET_ALLOW
#define KILL SECCOMP_RET_KILL_PROCESS
#define FAIL(errnum) (SECCOMP_RET_ERRNO | (errnum))

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define RETURN_IF(test, value, action) \
	BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), RETURN(action)

// What becomes of each kind of clone, and of three other calls.
// A silent fork has no exit signal: only heapdump makes those.
struct policy {
	const char *name;
	unsigned thread, fork, silent_fork;
	unsigned ptrace, close_range, userfaultfd;
};

static const struct policy POLICIES[] = {
	{ "allow-all", ALLOW, ALLOW, ALLOW, ALLOW, ALLOW, ALLOW },
	{ "kill-on-fork", ALLOW, KILL, KILL, ALLOW, ALLOW, ALLOW },
	{ "trap-on-fork", ALLOW, SECCOMP_RET_TRAP, SECCOMP_RET_TRAP, ALLOW, ALLOW, ALLOW },
	{ "fail-fork", ALLOW, FAIL(EPERM), FAIL(EPERM), ALLOW, ALLOW, ALLOW },
	{ "kill-on-silent-fork", ALLOW, ALLOW, KILL, ALLOW, ALLOW, ALLOW },
	{ "no-threads", FAIL(EAGAIN), FAIL(EAGAIN), FAIL(EAGAIN), ALLOW, ALLOW, ALLOW },
	{ "no-ptrace", ALLOW, ALLOW, ALLOW, FAIL(EPERM), ALLOW, ALLOW },
	{ "no-close-range", ALLOW, ALLOW, ALLOW, ALLOW, FAIL(ENOSYS), ALLOW },
	{ "fail-userfaultfd", ALLOW, ALLOW, ALLOW, ALLOW, ALLOW, FAIL(EPERM) },
	{ "kill-on-userfaultfd", ALLOW, ALLOW, ALLOW, ALLOW, ALLOW, KILL },
};

static int install(const struct policy *policy)
{
	struct sock_filter filter[] = {
		LOAD(nr),
		RETURN_IF(BPF_JEQ, SYS_ptrace, policy->ptrace),
		RETURN_IF(BPF_JEQ, SYS_close_range, policy->close_range),
		RETURN_IF(BPF_JEQ, SYS_userfaultfd, policy->userfaultfd),
		// A filter cannot see clone3's flags. On ENOSYS, glibc uses clone.
		RETURN_IF(BPF_JEQ, SYS_clone3, FAIL(ENOSYS)),
#ifdef SYS_fork
		RETURN_IF(BPF_JEQ, SYS_fork, policy->fork),
		RETURN_IF(BPF_JEQ, SYS_vfork, policy->fork),
#endif
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 1, 0),
		RETURN(ALLOW),
		LOAD(args),
		RETURN_IF(BPF_JSET, CLONE_THREAD, policy->thread),
		RETURN_IF(BPF_JSET, CSIGNAL, policy->fork),
		RETURN(policy->silent_fork),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(filter[0]), filter };
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

int main(int count, char **arguments)
{
	for (size_t i = 0; count > 2 && i < sizeof(POLICIES) / sizeof(POLICIES[0]); i++) {
		if (strcmp(arguments[1], POLICIES[i].name) != 0)
			continue;
		if (install(&POLICIES[i]) == 0)
			execvp(arguments[2], arguments + 2);
		perror("confine");
		return 126;
	}
	(void)fputs("usage: confine POLICY COMMAND...\n", stderr);
	return 2;
}
