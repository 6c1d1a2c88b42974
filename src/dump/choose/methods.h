// The methods in order of preference. `check` and the dump both walk them, and neither touches the
// JVM to choose.
#pragma once

#include "dump/request.h"
#include "hold/halt/listener.h"
#include "hold/hold.h"

struct situation {
	const struct vm *vm;
	const struct dump_options *options;
	struct hold_needs needs;
	bool is_guessed;	  // the VM is a stand-in for one that has yet to admit us
	struct error *unreadable; // why we cannot read the JVM from outside, or NULL
	const char *caveat;	  // on the chosen method, or NULL
};

struct method {
	const struct hold_method *hold; // NULL if the JVM dumps itself
	enum method_choice choice;
	bool copies_pages; // of the JVM's, which takes memory
};

// Chooses the first method that is allowed and safe. `situation` needs its first four fields;
// call situation_deinit afterwards in any case.
MUST_CHECK struct error *methods_choose(struct situation *situation, struct decision *decision,
					const struct method **ret);

// Chooses among those after `*method`, which has failed with `error`. Takes that, and gives it back
// if none is left.
MUST_CHECK struct error *methods_fall_back(struct situation *situation, struct error *error,
					   struct decision *decision, const struct method **method);
void situation_deinit(struct situation *situation);

// Fails if the JVM cannot take an attach request.
MUST_CHECK struct error *methods_check_attach(const struct vm *vm,
					      const struct dump_options *options,
					      const struct oom_event *event);

// For a JVM that we cannot halt.
enum trust methods_trust(const struct dump_options *options);
