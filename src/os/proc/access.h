// Why the kernel kept us from a process, and what would change that.
#pragma once

#include "base/error.h"
#include "os/proc/status.h"

// `action` is a verb, as in "cannot trace process 7".
MUST_CHECK NEVER_NULL struct error *access_explain(const struct process *process, int errnum,
						   const char *action);

// Fails when a debugger or tracer has this thread.
MUST_CHECK struct error *access_require_untraced(const struct process *process, pid_t thread);
MUST_CHECK NEVER_NULL struct error *access_exited(pid_t pid);

// 0 where the kernel has no Yama.
int yama_ptrace_scope(void);

// Fails when a seccomp filter of our own denies ptrace. It touches no process.
MUST_CHECK struct error *access_require_ptrace(void);
