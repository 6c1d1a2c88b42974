// One consistent image of a JVM's memory, and the ways to get one. All calls come from one thread.
#pragma once

#include "hold/halt/halt.h"
#include "hold/needs.h"

struct hold {
	// The caller sets these and the first fields of `halt`, and zeroes the rest.
	struct hold_needs needs;
	uint64_t heap_used;
	bool is_streamed;    // the dump, to what is no file
	bool may_spill;	     // the image's raw pages to disk
	int spill_directory; // or -1 for where spools go
	struct halt halt;
	void *state; // the method's own: `state_size` bytes of zeros

	struct memory memory;	       // the image, once it is captured
	const struct process *process; // whose memory that is; NULL for a core
	struct memory pagemap;	       // of that process; its `read` may be NULL
	uint64_t private_size;	       // of that process, before any page left it; or 0
	bool is_budgeted; // known once it is prepared: memory is too short for a whole copy
	bool is_costly; // the same: the JVM pays while the image lives, and the dump may start over
	uint64_t poll_interval; // these two once it is captured, as in struct cancel
	bool polls_are_urgent;
	bool method_failed; // the last error was this method's, and another may succeed
	bool may_try_again; // and so may this one
	// Both are known once it is closed.
	bool forked_in_budget;
	uint64_t extra_memory; // at the peak of such a fork
};

// `check`, `poll`, `give_back` and `abandon` may be NULL.
struct hold_method {
	size_t state_size;

	// Whether it is safe, without touching the JVM. `*ret_caveat` may be set to what cannot be
	// known that way.
	struct error *(*check)(const struct vm *vm, const struct condition *condition,
			       const struct hold_needs *needs, const char **ret_caveat);

	// All that can be done while the application runs. Call `close` afterwards in any case.
	struct error *(*prepare)(struct hold *hold);
	struct error *(*capture)(struct hold *hold);

	// Call it often. `stalled` is how long the output has made no progress.
	struct error *(*poll)(struct hold *hold, uint64_t stalled);

	// Says that this range will not be read again. This alone may come from any thread.
	void (*give_back)(struct hold *hold, uint64_t start, uint64_t end);

	// Leaves the JVM in peace at once, while the image may still be read, in vain.
	void (*abandon)(struct hold *hold);

	// Takes the `error` that ends the work, which may be NULL, and gives it back or a truer
	// one.
	struct error *(*close)(struct hold *hold, struct error *error);
};

extern const struct hold_method FORK_HOLD, PROTECT_HOLD, FREEZE_HOLD, CORE_HOLD;

// For the methods. The first gives whether the process behind `memory` has ended, or it was never
// opened. The second gives whether such an end could have caused `error`.
bool hold_memory_is_gone(const struct memory *memory);
bool hold_may_blame_death(const struct error *error);

// Both take the `obstacle` to a method, which may be NULL. The second is for one that shows late.
MUST_CHECK struct error *hold_refuse(const struct hold_needs *needs, struct error *obstacle);
MUST_CHECK struct error *hold_fail_alone(struct hold *hold, struct error *obstacle);
