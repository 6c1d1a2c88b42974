#include "os/proc/access.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "base/text.h"

int yama_ptrace_scope(void)
{
	struct buffer text = { 0 };
	int scope = 0;
	if (text_read_file(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", &text) == 0)
		scope = (int)strtol(buffer_text(&text), NULL, 10);
	buffer_deinit(&text);
	return scope;
}

struct error *access_exited(pid_t pid)
{
	return error_create(EXIT_NO_JVM, "keep the JVM running until the dump is done",
			    "process %d exited", pid);
}

struct error *access_require_untraced(const struct process *process, pid_t thread)
{
	uint64_t tracer;
	int errnum = process_thread_status(process, thread, "TracerPid:", &tracer);
	if (errnum)
		return access_explain(process, errnum == ENOENT ? ESRCH : errnum, "inspect");
	if (!tracer)
		return NULL;
	return error_create(EXIT_DENIED, "detach that debugger or tracer and try again",
			    "process %d is already traced by process %d", process->pid,
			    (pid_t)tracer);
}

static struct error *explain_denial(const struct process *process, const char *action)
{
	if (geteuid() != 0 && geteuid() != process->uid)
		return error_create(EXIT_DENIED, "run heapdump as that user, or with sudo",
				    "no permission to %s process %d: it belongs to uid %u", action,
				    process->pid, process->uid);
	int scope = yama_ptrace_scope();
	if (scope > 0)
		return error_create(EXIT_DENIED,
				    scope < 3 ? "run heapdump with sudo, or with CAP_SYS_PTRACE"
					      : "that setting holds until the next boot",
				    "no permission to %s process %d: "
				    "Yama forbids it (kernel.yama.ptrace_scope is %d)",
				    action, process->pid, scope);
	return error_create(EXIT_DENIED,
			    "run heapdump with CAP_SYS_PTRACE: sudo, or docker's "
			    "--cap-add=SYS_PTRACE",
			    "no permission to %s process %d: it has another group or more "
			    "privileges, or a security policy forbids it",
			    action, process->pid);
}

struct error *access_explain(const struct process *process, int errnum, const char *action)
{
	if (errnum == ESRCH || process_has_exited(process))
		return access_exited(process->pid);
	if (errnum == EPERM || errnum == EACCES)
		return explain_denial(process, action);
	return error_from_errno(EXIT_FAILED, errnum, "cannot %s process %d", action, process->pid);
}

struct error *access_require_ptrace(void)
{
	// No process has this pid, so a call that gets through fails with ESRCH.
	if (ptrace(PTRACE_SEIZE, INT_MAX, NULL, NULL) == 0 || errno == ESRCH)
		return NULL;
	return error_create(EXIT_DENIED, "allow it, as docker's --cap-add=SYS_PTRACE does",
			    "no permission to trace: a seccomp filter denies ptrace");
}
