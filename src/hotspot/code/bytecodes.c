#include "hotspot/code/bytecodes.h"

#include <string.h>

#include "base/numbers.h"

// Runs of opcodes, each up to and including `last`. Where a run's members differ, they take
// the characters of `pops` and `pushes` in turn.
static const struct run {
	uint8_t last, length;
	bool can_throw;
	const char *pops, *pushes;
} runs[] = {
	{ 15, 1, false, "0", "VLIIIIIIIJJFFFDD" },		 // nop, constants
	{ 16, 2, false, "0", "I" },				 // bipush
	{ 17, 3, false, "0", "I" },				 // sipush
	{ 18, 2, true, "0", "V" },				 // ldc
	{ 20, 3, true, "0", "VJ" },				 // ldc_w, ldc2_w
	{ 25, 2, false, "0", "V" },				 // loads
	{ 45, 1, false, "0", "V" },				 // short loads
	{ 53, 1, true, "2", "IJFDLIII" },			 // array loads
	{ 58, 2, false, "0", "V" },				 // stores
	{ 78, 1, false, "0", "V" },				 // short stores
	{ 86, 1, true, "34343333", "V" },			 // array stores
	{ 95, 1, false, "120000000", "V" },			 // pop, dup, swap
	{ 107, 1, false, "24", "IJFD" },			 // add, sub, mul
	{ 109, 1, true, "24", "IJ" },				 // idiv, ldiv
	{ 111, 1, false, "24", "FD" },				 // fdiv, ddiv
	{ 113, 1, true, "24", "IJ" },				 // irem, lrem
	{ 119, 1, false, "241212", "FDIJFD" },			 // frem, drem, neg
	{ 131, 1, false, "232323242424", "IJ" },		 // shifts, logic
	{ 132, 3, false, "0", "V" },				 // iinc
	{ 147, 1, false, "111222111222111", "JFDIFDIJDIJFIII" }, // conversions
	{ 152, 1, false, "42244", "I" },			 // comparisons
	{ 168, 3, false, "1111112222222200", "V" },		 // if, goto, jsr
	{ 169, 2, false, "0", "V" },				 // ret
	{ 171, 0, false, "1", "V" },				 // switches
	{ 177, 1, true, "121210", "V" },			 // returns
	{ 184, 3, true, "0", "V" },				 // fields, invokes
	{ 186, 5, true, "0", "V" },				 // invokeinterface, invokedynamic
	{ 187, 3, true, "0", "L" },				 // new
	{ 188, 2, true, "1", "L" },				 // newarray
	{ 189, 3, true, "1", "L" },				 // anewarray
	{ 191, 1, true, "1", "IV" },				 // arraylength, athrow
	{ 193, 3, true, "1", "LI" },				 // checkcast, instanceof
	{ 195, 1, true, "1", "V" },				 // monitorenter, monitorexit
	{ 196, 0, false, "0", "V" },				 // wide
	{ 197, 4, true, "0", "L" },				 // multianewarray
	{ 199, 3, false, "1", "V" },				 // ifnull, ifnonnull
	{ 255, 5, false, "0", "V" },				 // goto_w, jsr_w
};

struct opcode_effect opcode_effect(uint8_t opcode)
{
	const struct run *run = runs;
	unsigned first = 0;
	for (; opcode > run->last; run++)
		first = run->last + 1U;
	return (struct opcode_effect){
		.length = run->length,
		.pops = (uint8_t)(run->pops[(opcode - first) % strlen(run->pops)] - '0'),
		.pushes = run->pushes[(opcode - first) % strlen(run->pushes)],
		.can_throw = run->can_throw,
	};
}

static int64_t load_s32(const uint8_t *at)
{
	return (int32_t)be32toh(load_u32(at));
}

// A switch's operands are aligned: the default, then the bounds or the number of pairs.
static uint32_t switch_operands(uint32_t bci)
{
	return (uint32_t)align_up(bci + 1, 4);
}

static int64_t switch_cases(const uint8_t *code, uint32_t bci)
{
	const uint8_t *operands = code + switch_operands(bci);
	if (code[bci] == OP_LOOKUPSWITCH)
		return load_s32(operands + 4);
	return load_s32(operands + 8) - load_s32(operands + 4) + 1;
}

uint32_t instruction_length(const uint8_t *code, uint32_t size, uint32_t bci)
{
	uint8_t opcode = code[bci];
	if (opcode >= OP_BREAKPOINT)
		return 0;
	int64_t length = opcode_effect(opcode).length;
	if (opcode == OP_WIDE) {
		length = bci + 1 < size && code[bci + 1] == OP_IINC ? 6 : 4;
	} else if (!length) {
		bool pairs = opcode == OP_LOOKUPSWITCH;
		uint32_t cases = switch_operands(bci) + (pairs ? 8 : 12);
		if (cases > size || switch_cases(code, bci) < 0)
			return 0;
		length = cases - bci + switch_cases(code, bci) * (pairs ? 8 : 4);
	}
	return bci + length <= size ? (uint32_t)length : 0;
}

uint32_t instruction_target_count(const uint8_t *code, uint32_t bci)
{
	uint8_t opcode = code[bci];
	if (opcode == OP_TABLESWITCH || opcode == OP_LOOKUPSWITCH)
		return (uint32_t)switch_cases(code, bci) + 1;
	return (opcode >= OP_IFEQ && opcode <= OP_JSR) || opcode >= OP_IFNULL;
}

int64_t instruction_target(const uint8_t *code, uint32_t bci, uint32_t index)
{
	const uint8_t *operands = code + switch_operands(bci);
	switch (code[bci]) {
	case OP_TABLESWITCH:
		return bci + load_s32(index ? operands + 8 + (size_t)4 * index : operands);
	case OP_LOOKUPSWITCH:
		return bci + load_s32(index ? operands + 4 + (size_t)8 * index : operands);
	case OP_GOTO_W:
	case OP_JSR_W:
		return bci + load_s32(code + bci + 1);
	default:
		return (int64_t)bci + (int16_t)be16toh(load_u16(code + bci + 1));
	}
}

// Gives the position after the type, or NULL.
static const char *parse_type(const char *at, char *ret)
{
	size_t dimensions = strspn(at, "[");
	at += dimensions;
	*ret = (dimensions ? "L" : at)[0];
	if (*at == 'L')
		at = strchr(at, ';');
	else if (!*at || !strchr("ZCFDBSIJV", *at))
		return NULL;
	return at ? at + 1 : NULL;
}

bool signature_parse(const char *descriptor, bool has_receiver, struct signature *ret)
{
	ret->count = 0;
	if (has_receiver)
		ret->parameters[ret->count++] = 'L';
	const char *at = *descriptor == '(' ? descriptor + 1 : NULL;
	while (at && *at != ')' && ret->count < MAX_PARAMETERS)
		at = parse_type(at, &ret->parameters[ret->count++]);
	return at && *at == ')' && parse_type(at + 1, &ret->result);
}
