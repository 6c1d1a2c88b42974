// How generational ZGC spells its colours on each CPU.
#pragma once

#include "hotspot/vm/reader.h"

#define COLOUR_BITS 0xffff
#define EPOCH_BITS 0xf000

// One bit of four, which tells when the reference was last mended. aarch64 keeps them inverted.
static inline uint64_t arch_colour_epoch(const struct cpu *cpu, uint64_t colour)
{
	return (cpu->machine == EM_AARCH64 ? ~colour : colour) & EPOCH_BITS;
}

static inline bool arch_colour_is_sound(const struct cpu *cpu, uint64_t colour)
{
	uint64_t epoch = arch_colour_epoch(cpu, colour);
	return epoch && !(epoch & (epoch - 1));
}

// Its colour is sound. On x86-64 the address starts right above the epoch's bit.
static inline uint64_t arch_uncolour(const struct cpu *cpu, uint64_t reference)
{
	return reference >>
	       (cpu->machine == EM_AARCH64 ? 16 : __builtin_ctzll(reference & EPOCH_BITS) + 1);
}

// Compiled code checks the colour of its constants just before its frame is complete, at `end`.
// Gives 0 if it has no such check.
uint64_t arch_read_code_colour(struct reader *reader, uint64_t start, uint64_t end);
