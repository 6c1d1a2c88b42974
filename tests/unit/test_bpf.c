#include "unit.h"

#include "hold/ptrace/bpf.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(value) BPF_STMT(BPF_RET | BPF_K, value)
#define RUN(program, ...) \
	bpf_evaluate(program, COUNT_OF(program), &(struct seccomp_data){ __VA_ARGS__ })

TEST(a_filter_sees_the_call_and_its_arguments)
{
	const struct sock_filter threads_only[] = {
		LOAD(nr),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 56, 0, 3),
		LOAD(args[0]),
		BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, 0x10000, 1, 0),
		RETURN(SECCOMP_RET_TRAP),
		RETURN(SECCOMP_RET_ALLOW),
	};
	assert_int_equal(RUN(threads_only, .nr = 39), SECCOMP_RET_ALLOW);
	assert_int_equal(RUN(threads_only, .nr = 56, .args = { 0x50f00 }), SECCOMP_RET_ALLOW);
	assert_int_equal(RUN(threads_only, .nr = 56, .args = { 0x400 }), SECCOMP_RET_TRAP);
}

TEST(registers_and_scratch_memory_work)
{
	const struct sock_filter sum[] = {
		LOAD(nr),
		BPF_STMT(BPF_ST, 3),
		BPF_STMT(BPF_ALU | BPF_LSH | BPF_K, 4),
		BPF_STMT(BPF_LDX | BPF_MEM, 3),
		BPF_STMT(BPF_ALU | BPF_ADD | BPF_X, 0),
		BPF_STMT(BPF_RET | BPF_A, 0),
	};
	assert_int_equal(RUN(sum, .nr = 5), 85);
}

TEST(a_broken_program_counts_as_a_kill)
{
	const struct sock_filter past_the_data[] = { BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 64),
						     RETURN(SECCOMP_RET_ALLOW) };
	const struct sock_filter past_the_end[] = { BPF_STMT(BPF_JMP | BPF_JA, UINT32_MAX),
						    RETURN(SECCOMP_RET_ALLOW) };
	assert_int_equal(RUN(past_the_data, 0), SECCOMP_RET_KILL_PROCESS);
	assert_int_equal(RUN(past_the_end, 0), SECCOMP_RET_KILL_PROCESS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_filter_sees_the_call_and_its_arguments),
		cmocka_unit_test(registers_and_scratch_memory_work),
		cmocka_unit_test(a_broken_program_counts_as_a_kill),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
