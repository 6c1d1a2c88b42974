// What the caller asks of a hold, whatever the method.
#pragma once

#include "hotspot/vm/hook.h"

struct hold_needs {
	bool must_stop_growth;	// or the JVM would be killed before the dump has ended
	const char *named;	// the method, if the user has chosen it, so that no other follows
	bool trusts_filter;	// the user vouches that the JVM's seccomp profile is ours
	bool foretells;		// for `check`, which must do without what only a tracer learns
	uint64_t own_memory;	// what the caller will use while it holds the image
	struct oom_event event; // that the JVM is suffering, if any
};
