// A child of the JVM that shares its memory, and so costs no pause. It makes calls there for us, in
// the JVM's cgroup, and can be killed without harm to the JVM.
#pragma once

#include "base/cancel.h"
#include "hold/fork/child.h"

#define TWIN_NAME "heapdump-twin"

typedef struct error *twin_function(struct fork *twin);

// Takes the VM thread for a moment while the application runs, and calls `detach` before it lets
// that go. Until then the twin's lists of calls are on that thread's stack. The caller has begun
// tracing with `signals_before`. Call fork_close even after a failure.
MUST_CHECK struct error *twin_make(const struct vm *vm, enum stub_use use, bool trusts_filter,
				   const sigset_t *signals_before, const struct cancel *cancel,
				   twin_function *detach, struct fork *ret);

// As ps shows it.
MUST_CHECK struct error *twin_rename(struct fork *twin, const char *name);

// For `detach`: gives the lists a mapping of their own. Call twin_close afterwards, in place of
// fork_close.
MUST_CHECK struct error *twin_map_lists(struct fork *twin);
void twin_close(struct fork *twin);
