// How a JVM can be brought to stand still, whatever the method, and how that turned out.
#pragma once

#include "hotspot/vm/hook.h"

#define REASON_SIZE 256

struct condition {
	bool in_hook, stopped;
	bool may_ask; // for a safepoint
	bool halted;  // outside a safepoint: as foretold at first, then as it happened
	char why_halted[REASON_SIZE]; // if it is
};

// It does not touch the JVM.
struct condition condition_of(const struct vm *vm, const struct oom_event *event);

// We will not ask for a safepoint, or not again.
void condition_set_halted(struct condition *condition, const char *why);
