// One consistent image of a JVM's memory, and the ways to get one. All calls come from one thread.
#pragma once

#include "hold/fork/child.h"
#include "hold/halt/halt.h"

struct hold_needs {
	bool named;		// by the user, so no other method follows
	bool foretells;		// for `check`, which must do without what only a tracer learns
	uint64_t own_memory;	// what the caller will use while it holds the image
	struct oom_event event; // that the JVM is suffering, if any
};

// The caller sets `named` and the first fields of `halt`, and zeroes the rest.
struct hold {
	bool named;
	struct halt halt;
	struct memory memory; // the image, once it is captured
	bool method_failed;   // the last error was this method's, and another may succeed
	struct stub stub;
	struct fork fork;
};

// `check`, `poll` and `give_back` may be NULL.
struct hold_method {
	// Whether it is safe, without touching the JVM. `*ret_caveat` may be set to what cannot be
	// known that way.
	struct error *(*check)(const struct vm *vm, const struct condition *condition,
			       const struct hold_needs *needs, const char **ret_caveat);

	// All that can be done while the application runs. Call `close` afterwards in any case.
	struct error *(*prepare)(struct hold *hold);
	struct error *(*capture)(struct hold *hold);

	// Call it often. `stalled` is how long the output has made no progress.
	struct error *(*poll)(struct hold *hold, uint64_t stalled);

	// Says that this range will not be read again.
	void (*give_back)(struct hold *hold, uint64_t start, uint64_t end);

	// Takes the `error` that ends the work, which may be NULL, and gives it back or a truer
	// one.
	struct error *(*close)(struct hold *hold, struct error *error);
};

extern const struct hold_method FORK_HOLD, FREEZE_HOLD, CORE_HOLD;

// For the methods. The first gives whether the process behind `memory` has ended, or it was never
// opened. The second gives whether such an end could have caused `error`.
bool hold_memory_is_gone(const struct memory *memory);
bool hold_may_blame_death(const struct error *error);
