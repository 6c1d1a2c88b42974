#include <sys/user.h>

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
#define MAX_FRAME_WORDS (256 * KIB) // 65535 each of locals and operands, and monitors

// Words from the frame pointer.
enum {
	SLOT_NATIVE_RESULT = 2,
	SLOT_CALLER_BASE = -1,
	SLOT_LAST_SP = -2,
	SLOT_METHOD = -3,
	SLOT_LOCALS = -7, // from here on one higher in JDK 8, which has no slot for the mirror
	SLOT_BYTECODE = -8,
	SLOT_MONITORS = -9,
};

const bool ARCH_IS_KNOWN = true;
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
	return (struct frame){
		.pc = pc ? pc : read_pointer(reader, sp - WORD), .sp = sp, .fp = fp, .base = sp
	};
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
	int shift = !vm_layout(reader)->frames_hold_mirror;
	// The last sp is set only during a Java call.
	uint64_t last_sp = read_address_slot(reader, frame, SLOT_LAST_SP);
	return (struct interpreter_state){
		.method = read_slot(reader, frame, SLOT_METHOD),
		.bytecode = read_slot(reader, frame, SLOT_BYTECODE + shift),
		.first_local = read_address_slot(reader, frame, SLOT_LOCALS + shift),
		.monitors = read_address_slot(reader, frame, SLOT_MONITORS + shift),
		.monitors_end = slot_address(frame, SLOT_MONITORS + shift),
		.stack_top = last_sp ? last_sp : frame->sp,
		.native_result = slot_address(frame, SLOT_NATIVE_RESULT),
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

bool arch_decode_registers(const void *general, size_t size, const void *vectors,
			   size_t vectors_size, struct thread_registers *ret)
{
	enum {
		VECTOR_REGISTERS = 16,
		VECTOR_SIZE = 16
	};
	struct user_regs_struct now;
	if (size < sizeof(now))
		return false;
	memcpy(&now, general, sizeof(now));
	*ret = (struct thread_registers){
		.sp = now.rsp,
		.fp = now.rbp,
		.pc = now.rip,
		.values = { now.rax, now.rbx, now.rcx, now.rdx, now.rsi, now.rdi, now.rbp, now.r8,
			    now.r9, now.r10, now.r11, now.r12, now.r13, now.r14, now.r15 }
	};
	// The compiler spills references to these too.
	for (size_t i = 0;
	     vectors && vectors_size >= sizeof(struct user_fpregs_struct) && i < VECTOR_REGISTERS;
	     i++)
		ret->values[MAX_THREAD_REGISTERS - 1 - i] =
			load_u64((const uint8_t *)vectors +
				 offsetof(struct user_fpregs_struct, xmm_space) + i * VECTOR_SIZE);
	return true;
}
