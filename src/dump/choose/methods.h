// Chooses the method for one JVM, without touching it.
#pragma once

#include "dump/dump.h"
#include "hold/halt/listener.h"

struct route {
	struct strategy strategy;
	bool needs_admission; // Yama keeps us out, until the JVM lets us in
};

// `own_memory` is what the dump will take. `may_ask_admission` is false once that has been tried.
MUST_CHECK struct error *route_choose(const struct vm *vm, const struct dump_options *options,
				      const struct oom_event *event, uint64_t own_memory,
				      bool may_ask_admission, struct route *ret);

// Turns to the method jvm, if that is allowed and possible. Takes `obstacle`, which says why we
// cannot read the JVM, and gives it back otherwise.
MUST_CHECK struct error *route_to_jvm(const struct vm *vm, const struct dump_options *options,
				      const struct oom_event *event, struct error *obstacle,
				      struct strategy *ret);

// For a JVM that we cannot halt.
enum trust route_trust(const struct dump_options *options);

// Whether Yama alone keeps us from reading it.
bool route_only_yama_objects(const struct vm *vm);
