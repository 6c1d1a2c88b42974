// How HotSpot lays out its frames.
#pragma once

#include "hotspot/code/bytecodes.h"
#include "hotspot/vm/reader.h"

struct frame {
	uint64_t pc, sp, fp;
	uint64_t base; // sp before an adapter or interpreted callee extended the frame
};

// An interpreted frame, as addresses. Locals and the operand stack grow downwards.
struct interpreter_state {
	uint64_t method, bytecode;
	uint64_t first_local;
	uint64_t monitors, monitors_end; // the operand stack starts below `monitors`
	uint64_t stack_top;
	uint64_t
		native_results; // in a native method's frame; one of these slots may have an object
};

// Registers are numbered as in oop maps.
#define MAX_REGISTERS 2048
#define STACK_SLOT_SIZE 4

#define NATIVE_RESULT_SLOTS 2

// What is saved in this slot, without its signature.
uint64_t arch_return_address(struct reader *reader, uint64_t slot);

// The JavaCallWrapper of the frame in which the VM has called Java.
uint64_t arch_call_wrapper(struct reader *reader, const struct frame *frame);

// `pc` may be 0.
struct frame arch_anchored_frame(struct reader *reader, uint64_t sp, uint64_t fp, uint64_t pc);
struct interpreter_state arch_interpreter_state(struct reader *reader, const struct frame *frame);

// The frame pointer of the interpreted frame at `sp` in a stack chunk.
uint64_t arch_frozen_fp(struct reader *reader, uint64_t sp);

// These set `*saved_fp` to where the caller's frame pointer is saved.
struct frame arch_interpreted_caller(struct reader *reader, const struct frame *frame,
				     uint64_t *saved_fp);
struct frame arch_compiled_caller(struct reader *reader, const struct frame *frame, uint64_t size,
				  uint64_t *saved_fp);

// The register of each parameter in a compiled call. Stack slots count on from `first_stack`.
void arch_argument_registers(const struct cpu *cpu, const struct signature *signature,
			     uint32_t first_stack, uint32_t ret[MAX_PARAMETERS]);
