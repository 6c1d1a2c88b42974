// The instruction set and descriptors of the JVM Specification, chapters 4.3 and 6.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum opcode {
	OP_LDC = 18,
	OP_LDC_W = 19,
	OP_ILOAD = 21,
	OP_ALOAD = 25,
	OP_ILOAD_0 = 26,
	OP_ALOAD_0 = 42,
	OP_ALOAD_3 = 45,
	OP_ISTORE = 54,
	OP_ASTORE = 58,
	OP_ISTORE_0 = 59,
	OP_ASTORE_3 = 78,
	OP_DUP = 89,
	OP_DUP2_X2 = 94,
	OP_SWAP = 95,
	OP_IINC = 132,
	OP_IFEQ = 153,
	OP_GOTO = 167,
	OP_JSR = 168,
	OP_RET = 169,
	OP_TABLESWITCH = 170,
	OP_LOOKUPSWITCH = 171,
	OP_IRETURN = 172,
	OP_RETURN = 177,
	OP_GETSTATIC = 178,
	OP_PUTSTATIC = 179,
	OP_GETFIELD = 180,
	OP_PUTFIELD = 181,
	OP_INVOKEVIRTUAL = 182,
	OP_INVOKESTATIC = 184,
	OP_INVOKEDYNAMIC = 186,
	OP_ATHROW = 191,
	OP_WIDE = 196,
	OP_MULTIANEWARRAY = 197,
	OP_IFNULL = 198,
	OP_IFNONNULL = 199,
	OP_GOTO_W = 200,
	OP_JSR_W = 201,
	OP_BREAKPOINT = 202,
};

// What an instruction does to the operand stack, where its opcode alone says so.
struct opcode_effect {
	uint8_t length; // 0 when it varies
	uint8_t pops;
	char pushes; // a descriptor letter; 'V' for nothing
	bool can_throw;
};

// `opcode` is below OP_BREAKPOINT.
struct opcode_effect opcode_effect(uint8_t opcode);

static inline bool opcode_invokes(uint8_t opcode)
{
	return opcode >= OP_INVOKEVIRTUAL && opcode <= OP_INVOKEDYNAMIC;
}

static inline bool opcode_has_receiver(uint8_t opcode)
{
	return opcode != OP_INVOKESTATIC && opcode != OP_INVOKEDYNAMIC;
}

// 0 when the instruction is unknown or runs past the end.
uint32_t instruction_length(const uint8_t *code, uint32_t size, uint32_t bci);

// Of a well-formed instruction: how many places it can jump to, and each of them.
uint32_t instruction_target_count(const uint8_t *code, uint32_t bci);
int64_t instruction_target(const uint8_t *code, uint32_t bci, uint32_t index);

#define MAX_PARAMETERS 256

// One letter for each, with 'L' for arrays too.
struct signature {
	char parameters[MAX_PARAMETERS];
	unsigned count;
	char result;
};

// The receiver, if any, becomes the first parameter.
bool signature_parse(const char *descriptor, bool has_receiver, struct signature *ret);

static inline unsigned letter_slots(char letter)
{
	if (letter == 'V')
		return 0;
	return letter == 'J' || letter == 'D' ? 2 : 1;
}
