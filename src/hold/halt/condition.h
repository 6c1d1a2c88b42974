// Decides how to hold a JVM still, without touching it.
#pragma once

#include "hotspot/vm/hook.h"
#include "model/method.h"

#define REASON_SIZE 256

struct strategy {
	enum method_choice method;
	char reason[REASON_SIZE]; // why the method is not the first choice
	char halted[REASON_SIZE]; // why we cannot ask for a safepoint; empty if we can
	bool in_hook, stopped;
};

struct strategy_needs {
	enum method_choice method;
	uint64_t own_memory;	// what the caller will use while it holds the image
	struct oom_event event; // that the JVM is suffering, if any
};

MUST_CHECK struct error *strategy_choose(const struct vm *vm, const struct strategy_needs *needs,
					 struct strategy *ret);

// Turns to `freeze` if `obstacle` is not NULL, unless `fork` was asked for by name. Takes
// `obstacle`.
MUST_CHECK struct error *strategy_avoid_fork(struct strategy *strategy, enum method_choice asked,
					     struct error *obstacle);
