// The JVMs that have called us, and what became of them.
#pragma once

#include "supervise/channel.h"
#include "supervise/late_dump.h"
#include "supervise/run.h"

// In memory that we share with the processes that serve it.
struct member {
	struct vm_identity identity;
	bool replaced; // a later JVM has its pid
	bool failed;
	pid_t dumper; // while one runs
	char self_dump[PATH_MAX];
	struct late_dump_offer offer;
	_Atomic bool misread;	     // so its agent is to have it dump itself
	enum message_type next_try;  // the call at which to try again; MESSAGE_HELLO for none
	struct dump_summary summary; // the dumper's to write, while it runs
	struct oom_event later_event;
};

struct roster {
	VECTOR(struct member *) members;
	uint64_t failure_count, dump_count;
};

// A hello begins a new member. NULL when memory is short.
struct member *roster_find(struct roster *roster, const struct call *call);

// Gives `member` a file name of its own, from the pattern.
MUST_CHECK struct error *roster_name_file(const struct roster *roster,
					  const struct dump_options *options,
					  struct member *member);

// Moves the failures to `to`, and frees the roster.
MUST_CHECK struct error *roster_finish(struct roster *roster, struct run_result *to);
