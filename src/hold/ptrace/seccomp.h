// Whether a thread's seccomp filters let the stub through. A filter may kill the JVM for a
// call that it dislikes, so anything that we cannot know counts as no.
#pragma once

#include "hold/arch/inject.h"
#include "hold/arch/stub_calls.h"

// `thread` is stopped under our trace. The error says why not. `*ret_presumed` says that its filter
// is only likely to be ours, so that it should make no call that a JVM does not make anyway.
MUST_CHECK struct error *seccomp_check_stub(const struct process *process, pid_t thread,
					    enum stub_use use, bool *ret_presumed);

// The same without tracing. Sets `*unsure` when only a tracer could tell.
MUST_CHECK struct error *seccomp_foresee(const struct process *process, pid_t thread,
					 enum stub_use use, bool *unsure);
