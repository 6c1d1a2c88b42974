// A JVM that waits for its -XX:OnOutOfMemoryError command. It is at a safepoint then, and does not
// answer attach.
#pragma once

#include "hotspot/vm/vm.h"
#include "model/oom.h"

struct oom_event {
	bool happened;
	enum oom_kind kind;
	bool is_thrown; // by a library or the program; `message` is its class until a dump has read
			// more
	char message[128];
	uint64_t stack_address; // some place in the stack of the thread that failed, or 0
};

// Works for an unreadable JVM too, which does not tell us the error.
struct oom_event vm_read_hook(const struct vm *vm);
