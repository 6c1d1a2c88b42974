#include "hotspot/arch/frames.h"

#define FLOAT_ARGUMENT_REGISTERS 8
#define MAX_FRAME_WORDS (256 * KIB) // 65535 each of locals and operands, and monitors

// Words from the frame pointer.
enum {
	SLOT_NATIVE_RESULTS = 2,
	SLOT_CALLER_BASE = -1,
	SLOT_LAST_SP = -2,
	SLOT_METHOD = -3,
};

// Words from the slot of the locals.
enum {
	SLOT_BYTECODE = -1,
	SLOT_MONITORS = -2,
};

static uint64_t slot_address(const struct frame *frame, int slot)
{
	return frame->fp + (uint64_t)slot * WORD;
}

static uint64_t read_slot(struct reader *reader, const struct frame *frame, int slot)
{
	return read_pointer(reader, slot_address(frame, slot));
}

uint64_t arch_return_address(struct reader *reader, uint64_t slot)
{
	return read_pointer(reader, slot) & vm_cpu(reader)->address_bits;
}

struct frame arch_anchored_frame(struct reader *reader, uint64_t sp, uint64_t fp, uint64_t pc)
{
	return (struct frame){ .pc = pc ? pc & vm_cpu(reader)->address_bits
					: arch_return_address(reader, sp - WORD),
			       .sp = sp,
			       .fp = fp,
			       .base = sp };
}

uint64_t arch_call_wrapper(struct reader *reader, const struct frame *frame)
{
	return read_slot(reader, frame, vm_cpu(reader)->call_wrapper_slot);
}

// Frames that may move into the heap keep word counts from the frame pointer, not addresses.
static uint64_t read_address_slot(struct reader *reader, const struct frame *frame, int slot)
{
	uint64_t value = read_slot(reader, frame, slot);
	return value && value + MAX_FRAME_WORDS < 2 * MAX_FRAME_WORDS ? frame->fp + value * WORD
								      : value;
}

struct interpreter_state arch_interpreter_state(struct reader *reader, const struct frame *frame)
{
	int locals = vm_layout(reader)->frames_hold_mirror ? vm_cpu(reader)->locals_slot
							   : vm_cpu(reader)->old_locals_slot;
	// The last sp is set only during a Java call.
	uint64_t last_sp = read_address_slot(reader, frame, SLOT_LAST_SP);
	return (struct interpreter_state){
		.method = read_slot(reader, frame, SLOT_METHOD),
		.bytecode = read_slot(reader, frame, locals + SLOT_BYTECODE),
		.first_local = read_address_slot(reader, frame, locals),
		.monitors = read_address_slot(reader, frame, locals + SLOT_MONITORS),
		.monitors_end = slot_address(frame, locals + SLOT_MONITORS),
		.stack_top = last_sp ? last_sp : frame->sp,
		.native_results = slot_address(frame, SLOT_NATIVE_RESULTS),
	};
}

uint64_t arch_frozen_fp(struct reader *reader, uint64_t sp)
{
	uint64_t slot = sp - 2 * WORD;
	return slot + read_pointer(reader, slot) * WORD;
}

// Every frame ends with the caller's frame pointer and the return address.
static struct frame caller_at(struct reader *reader, uint64_t sp, uint64_t *saved_fp)
{
	*saved_fp = sp - 2 * WORD;
	return arch_anchored_frame(reader, sp, read_pointer(reader, *saved_fp), 0);
}

struct frame arch_interpreted_caller(struct reader *reader, const struct frame *frame,
				     uint64_t *saved_fp)
{
	struct frame caller = caller_at(reader, frame->fp + 2 * WORD, saved_fp);
	caller.base = read_address_slot(reader, frame, SLOT_CALLER_BASE);
	return caller;
}

struct frame arch_compiled_caller(struct reader *reader, const struct frame *frame, uint64_t size,
				  uint64_t *saved_fp)
{
	return caller_at(reader, frame->base + size, saved_fp);
}

void arch_argument_registers(const struct cpu *cpu, const struct signature *signature,
			     uint32_t first_stack, uint32_t ret[MAX_PARAMETERS])
{
	unsigned integers = 0, floats = 0, words = 0;
	for (unsigned i = 0; i < signature->count; i++) {
		bool is_float = signature->parameters[i] == 'F' || signature->parameters[i] == 'D';
		if (is_float && floats++ < FLOAT_ARGUMENT_REGISTERS)
			ret[i] = 0; // never a reference, so its number does not matter
		else if (!is_float && integers < cpu->integer_argument_count)
			ret[i] = cpu->integer_arguments[integers++];
		else
			ret[i] = first_stack + words++ * (uint32_t)(WORD / STACK_SLOT_SIZE);
	}
}
