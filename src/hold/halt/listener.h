// Decides whether a JVM can take attach requests without harm, and starts its listener. The causes
// here call the JVM "it".
#pragma once

#include "base/cancel.h"
#include "hotspot/vm/hook.h"

// What may stand in for knowing that SIGQUIT goes to HotSpot.
enum trust {
	TRUST_NOTHING,	// we can halt the JVM instead
	TRUST_LAUNCHER, // the JDK's own launchers leave the signal to it
	TRUST_USER	// --method jvm was named, which also vouches for limits that we cannot read
};

// Fails if a request would go unanswered, or if starting the listener could harm the JVM. It does
// not trace, so listener_start may still refuse.
MUST_CHECK struct error *listener_check(const struct vm *vm, const struct oom_event *event,
					enum trust trust);

// Whether such a refusal is likely enough to be foretold: the JVM is embedded in another program.
bool listener_is_in_doubt(const struct vm *vm);

// Starts it unless it runs, and waits for that until `deadline`.
MUST_CHECK struct error *listener_start(const struct vm *vm, enum trust trust, uint64_t deadline,
					const struct cancel *cancel);
