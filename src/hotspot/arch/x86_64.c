#include "hotspot/arch/frames.h"

// Oop maps number registers in 32-bit halves.
enum {
	RCX = 2,
	RDX = 4,
	RBP = 10,
	RSI = 12,
	RDI = 14,
	R8 = 16,
	R9 = 18
};
#define FLOAT_ARGUMENT_REGISTERS 8

// Words from the frame pointer.
enum {
	SLOT_NATIVE_RESULT = 2,
	SLOT_CALLER_BASE = -1,
	SLOT_LAST_SP = -2,
	SLOT_METHOD = -3,
	SLOT_LOCALS = -7,
	SLOT_BYTECODE = -8,
	SLOT_MONITORS = -9,
};

const uint32_t ARCH_FRAME_POINTER = RBP;

static uint64_t slot_address(const struct frame *frame, int slot)
{
	return frame->fp + (uint64_t)slot * WORD;
}

static uint64_t read_slot(struct reader *reader, const struct frame *frame, int slot)
{
	return read_pointer(reader, slot_address(frame, slot));
}

struct frame arch_anchored_frame(struct reader *reader, uint64_t sp, uint64_t fp, uint64_t pc)
{
	return (struct frame){ pc ? pc : read_pointer(reader, sp - WORD), sp, fp, sp };
}

struct interpreter_state arch_interpreter_state(struct reader *reader, const struct frame *frame)
{
	// The last sp is set only during a Java call.
	uint64_t last_sp = read_slot(reader, frame, SLOT_LAST_SP);
	return (struct interpreter_state){
		.method = read_slot(reader, frame, SLOT_METHOD),
		.bytecode = read_slot(reader, frame, SLOT_BYTECODE),
		.first_local = read_slot(reader, frame, SLOT_LOCALS),
		.monitors = read_slot(reader, frame, SLOT_MONITORS),
		.monitors_end = slot_address(frame, SLOT_MONITORS),
		.stack_top = last_sp ? last_sp : frame->sp,
		.native_result = slot_address(frame, SLOT_NATIVE_RESULT),
	};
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
	caller.base = read_slot(reader, frame, SLOT_CALLER_BASE);
	return caller;
}

struct frame arch_compiled_caller(struct reader *reader, const struct frame *frame, uint64_t size,
				  uint64_t *saved_fp)
{
	return caller_at(reader, frame->base + size, saved_fp);
}

void arch_argument_registers(const struct signature *signature, uint32_t first_stack,
			     uint32_t ret[MAX_PARAMETERS])
{
	static const uint32_t integer_registers[] = { RSI, RDX, RCX, R8, R9, RDI };
	unsigned integers = 0, floats = 0, words = 0;
	for (unsigned i = 0; i < signature->count; i++) {
		bool is_float = signature->parameters[i] == 'F' || signature->parameters[i] == 'D';
		if (is_float && floats++ < FLOAT_ARGUMENT_REGISTERS)
			ret[i] = 0; // never a reference, so its number does not matter
		else if (!is_float && integers < COUNT_OF(integer_registers))
			ret[i] = integer_registers[integers++];
		else
			ret[i] = first_stack + words++ * (uint32_t)(WORD / STACK_SLOT_SIZE);
	}
}
