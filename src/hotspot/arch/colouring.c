#include "hotspot/arch/colouring.h"

#define LONGEST_CHECK 64
#define OPERAND_SIZE 4

// cmp dword [r15 + BYTE], COLOUR
static bool find_operand(struct reader *reader, uint64_t at, uint64_t *ret)
{
	*ret = at + 4;
	return (read_unsigned(reader, at, 4) & 0xffffff) == 0x7f8141;
}

// ldr w8, COLOUR, with a signed distance of 19 bits that counts instructions
static bool find_literal(struct reader *reader, uint64_t at, uint64_t *ret)
{
	uint32_t instruction = (uint32_t)read_unsigned(reader, at, 4);
	*ret = at + (uint64_t)((int64_t)((int32_t)(instruction << 8) >> 13) * 4);
	return at % 4 == 0 && (instruction & 0xff00001f) == 0x18000008;
}

uint64_t arch_read_code_colour(struct reader *reader, uint64_t start, uint64_t end)
{
	bool is_arm = vm_cpu(reader)->machine == EM_AARCH64;
	for (uint64_t at = end - OPERAND_SIZE, place;
	     at >= start && end - at <= LONGEST_CHECK && !reader->error; at--)
		if (is_arm ? find_literal(reader, at, &place) : find_operand(reader, at, &place))
			return read_unsigned(reader, place, OPERAND_SIZE) & COLOUR_BITS;
	return 0;
}
