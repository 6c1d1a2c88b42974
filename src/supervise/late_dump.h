// A JVM that looked readable may turn out at its OutOfMemoryError not to be. Attach does not work
// then, so its agent has it dump itself.
#pragma once

#include "dump/dump.h"

// What the agent has said in its hello.
struct late_dump_offer {
	bool possible;
	uint64_t exit_flag;
};

// Whether the failure in `summary`, which was a misreading, may be mended so. If not, it gets a
// remedy that fits.
bool late_dump_is_allowed(const struct dump_options *options, const struct late_dump_offer *offer,
			  struct dump_summary *summary);

// In the hook: makes sure that the JVM lives to call us through its agent.
void late_dump_defer_exit(pid_t pid, const struct late_dump_offer *offer);

// Serves that call. `summary` has the failure, and gets the outcome.
void late_dump_take(const struct dump_options *options, int connection,
		    struct dump_summary *summary);
