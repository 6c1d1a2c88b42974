// Which slots of an interpreted frame hold references. The frame does not say: a dead slot keeps
// its stale address, and a long can look like one. So, like the collector, we work it out from
// the bytecode. A slot counts only if it holds a reference on every path to the instruction.
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "hotspot/code/bytecodes.h"

struct handler {
	uint16_t start, end, target, catch_type;
};

struct flow_method {
	const uint8_t *code; // with the opcodes of the class file
	uint32_t code_size;  // 0 for a native method
	uint32_t max_locals, max_stack;
	const struct signature *signature;
	const struct handler *handlers;
	size_t handler_count;
	// The descriptor of the field, method or one-slot constant that an instruction names.
	const char *(*descriptor_at)(void *context, uint32_t bci);
	void *context;
};

// The state before an instruction runs.
struct slot_map {
	uint32_t local_count, stack_depth;
	uint32_t argument_count; // the top slots, where the instruction is a call
	bool *is_reference;	 // the locals, then the stack from its bottom; the caller frees it
};

MUST_CHECK struct error *flow_find_references(const struct flow_method *method, uint32_t bci,
					      struct slot_map *ret);
