// kill_at start|hijack STEP COMMAND...: kills the command as it enters that call of ptrace. They
// count from its first one, or from the last that reads a thread before the stub is entered. Prints
// each request that it has counted. Unlike strace, it is quick enough for an emulator.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void become(char **command)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(filter[0]), filter };
	if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 &&
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
		execv(*command, command);
	_exit(126);
}

int main(int count, char **arguments)
{
	if (count < 4)
		return 2;
	bool is_counting = strcmp(arguments[1], "start") == 0;
	long left = strtol(arguments[2], NULL, 10);
	pid_t child = fork();
	if (!child)
		become(arguments + 3);
	int status;
	waitpid(child, &status, 0);
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_TRACESECCOMP);
	for (long passed = 0;;) {
		ptrace(PTRACE_CONT, child, NULL, passed);
		if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status))
			return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		bool is_request = status >> 16 == PTRACE_EVENT_SECCOMP;
		passed = is_request ? 0 : WSTOPSIG(status);
		struct __ptrace_syscall_info call = { 0 };
		if (!is_request || ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call) < 0)
			continue;
		is_counting |= call.seccomp.args[0] == PTRACE_GETSIGMASK;
		if (is_counting)
			printf("%#llx\n", (unsigned long long)call.seccomp.args[0]);
		if (is_counting && --left == 0)
			kill(child, SIGKILL);
	}
}
