// What `heapdump run` does when a JVM calls, crosses a threshold or ends. Its work is done by child
// processes: greeters, dumpers and a reporter.
#pragma once

#include "supervise/places.h"
#include "supervise/roster.h"
#include "watch/watchlist.h"

// A second failure of a JVM that is being dumped. It waits, lest it end the JVM.
struct waiter {
	struct call call;
	struct member *member;
};

struct supervisor {
	const struct run_options *options;
	struct run_result *result;
	struct places places;
	struct channel channel;
	struct roster roster;
	int signals;
	int lifeline[2]; // closes when the run is over
	pid_t command;	 // 0 once it has ended
	size_t dumper_count;
	pid_t reporter; // one at a time, since each takes much memory
	struct watchlist watchlist;
	bool has_named_unwatched, has_named_uncounted;
	pid_vector greeters;
	VECTOR(struct waiter) waiters;
};

// `supervisor` must stay where it is.
void supervisor_init(struct supervisor *supervisor, const struct run_options *options,
		     struct run_result *result);

// Moves what befell the JVMs to the result.
MUST_CHECK struct error *supervisor_finish(struct supervisor *supervisor);

// Does all that is due, and waits for nothing. True if it has left some calls for the next time.
bool supervisor_serve(struct supervisor *supervisor);

// Of any child but the command, with its wait status.
void supervisor_note_end(struct supervisor *supervisor, pid_t child, int status);
