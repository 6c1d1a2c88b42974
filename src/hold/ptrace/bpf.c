#include "hold/ptrace/bpf.h"

#include <stdbool.h>

#include "base/numbers.h"

struct machine {
	uint32_t a, x, scratch[BPF_MEMWORDS];
};

static bool load(const struct machine *machine, const struct sock_filter *instruction,
		 const struct seccomp_data *call, uint32_t *ret)
{
	uint32_t k = instruction->k;
	if (BPF_MODE(instruction->code) == BPF_IMM)
		*ret = k;
	else if (BPF_MODE(instruction->code) == BPF_LEN)
		*ret = sizeof(*call);
	else if (BPF_MODE(instruction->code) == BPF_MEM && k < BPF_MEMWORDS)
		*ret = machine->scratch[k];
	else if (BPF_MODE(instruction->code) == BPF_ABS && k <= sizeof(*call) - sizeof(*ret))
		*ret = load_u32((const uint8_t *)call + k);
	else
		return false;
	return true;
}

static bool calculate(unsigned operation, uint32_t operand, uint32_t *a)
{
	switch (operation) {
	case BPF_ADD:
		*a += operand;
		return true;
	case BPF_SUB:
		*a -= operand;
		return true;
	case BPF_MUL:
		*a *= operand;
		return true;
	case BPF_DIV:
		*a /= operand ? operand : 1;
		return operand != 0;
	case BPF_AND:
		*a &= operand;
		return true;
	case BPF_OR:
		*a |= operand;
		return true;
	case BPF_XOR:
		*a ^= operand;
		return true;
	case BPF_LSH:
		*a <<= operand & 31;
		return true;
	case BPF_RSH:
		*a >>= operand & 31;
		return true;
	case BPF_NEG:
		*a = -*a;
		return true;
	default:
		return false;
	}
}

static uint32_t jump_distance(const struct sock_filter *instruction, uint32_t a, uint32_t operand)
{
	unsigned test = BPF_OP(instruction->code);
	if (test == BPF_JA)
		return instruction->k;
	bool taken = (test == BPF_JEQ && a == operand) || (test == BPF_JGT && a > operand) ||
		     (test == BPF_JGE && a >= operand) || (test == BPF_JSET && a & operand);
	return taken ? instruction->jt : instruction->jf;
}

uint32_t bpf_evaluate(const struct sock_filter *program, size_t length,
		      const struct seccomp_data *call)
{
	struct machine machine = { 0 };
	bool sound = true;
	// Jumps only go forwards.
	for (size_t at = 0; at < length && sound; at++) {
		const struct sock_filter *instruction = &program[at];
		unsigned code = instruction->code, class = BPF_CLASS(code);
		uint32_t operand = BPF_SRC(code) == BPF_X ? machine.x : instruction->k;
		if (class == BPF_RET)
			return BPF_RVAL(code) == BPF_A ? machine.a : instruction->k;
		if (class == BPF_LD || class == BPF_LDX)
			sound = load(&machine, instruction, call,
				     class == BPF_LD ? &machine.a : &machine.x);
		else if (class == BPF_ST || class == BPF_STX)
			machine.scratch[instruction->k % BPF_MEMWORDS] =
				class == BPF_ST ? machine.a : machine.x;
		else if (class == BPF_ALU)
			sound = calculate(BPF_OP(code), operand, &machine.a);
		else if (class == BPF_JMP)
			at += jump_distance(instruction, machine.a, operand);
		else if (BPF_MISCOP(code) == BPF_TAX)
			machine.x = machine.a;
		else
			machine.a = machine.x;
	}
	return SECCOMP_RET_KILL_PROCESS;
}
