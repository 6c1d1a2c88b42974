#include "unit.h"

#include <stdlib.h>

#include "hotspot/code/flow.h"

enum {
	ACONST_NULL = 1,
	ICONST_0 = 3,
	LCONST_0 = 9,
	ALOAD_1 = 43,
	ISTORE_1 = 60,
	LSTORE_0 = 63,
	ASTORE_1 = 76,
	ASTORE_2 = 77,
	POP = 87,
	DUP_X2 = 91,
	DUP2_X1 = 93,
	IDIV = 108,
};

static const char *descriptor_at(void *context, uint32_t bci)
{
	(void)bci;
	return context;
}

static struct flow_method method_of(const uint8_t *code, size_t size)
{
	static const struct signature one_object = { "L", 1, 'V' };
	static char call[] = "(J[I)Ljava/lang/String;";
	return (struct flow_method){
		code,		(uint32_t)size, 3, 6, &one_object, .descriptor_at = descriptor_at,
		.context = call
	};
}

// `expected` has R or . for each local, a slash, and the same for the stack.
static uint32_t assert_slots(struct flow_method method, uint32_t bci, const char *expected)
{
	struct slot_map map = { 0 };
	assert_succeeds(flow_find_references(&method, bci, &map));
	char found[32] = { 0 }, *next = found;
	for (uint32_t i = 0; i < map.local_count + map.stack_depth; i++) {
		*next++ = map.is_reference[i] ? 'R' : '.';
		if (i + 1 == map.local_count)
			*next++ = '/';
	}
	free(map.is_reference);
	assert_string_equal(found, expected);
	return map.argument_count;
}

#define METHOD(code) method_of(code, sizeof(code))

TEST(a_slot_set_on_one_path_only_is_dead)
{
	const uint8_t code[] = { ICONST_0, OP_IFEQ, 0, 5, OP_ALOAD_0, ASTORE_1, OP_RETURN };
	assert_slots(METHOD(code), 5, "R../R");
	assert_slots(METHOD(code), 6, "R../");
}

TEST(a_long_overwrites_two_references)
{
	const uint8_t code[] = { OP_ALOAD_0, ASTORE_1, LCONST_0, LSTORE_0, OP_RETURN };
	assert_slots(METHOD(code), 3, "RR./..");
	assert_slots(METHOD(code), 4, ".../");
}

TEST(a_loop_carries_its_stores_back)
{
	const uint8_t code[] = { OP_ALOAD_0, ASTORE_1, ICONST_0, ISTORE_1, OP_GOTO, 0xff, 0xfe };
	assert_slots(METHOD(code), 2, "R../");
}

TEST(shuffles_move_references)
{
	const uint8_t code[] = {
		ICONST_0, ICONST_0, OP_ALOAD_0, DUP_X2, OP_SWAP, DUP2_X1, OP_RETURN
	};
	assert_slots(METHOD(code), 4, "R../R..R");
	assert_slots(METHOD(code), 5, "R../R.R.");
	assert_slots(METHOD(code), 6, "R../RR..R.");
}

TEST(a_call_counts_its_arguments_and_pushes_its_result)
{
	const uint8_t code[] = { ICONST_0,	   OP_ALOAD_0, LCONST_0, ACONST_NULL,
				 OP_INVOKEVIRTUAL, 0,	       0,	 OP_RETURN };
	assert_int_equal(assert_slots(METHOD(code), 4, "R../.R..R"), 4);
	assert_slots(METHOD(code), 7, "R../.R");
}

TEST(only_instructions_that_throw_reach_a_handler)
{
	const uint8_t code[] = { OP_ALOAD_0, ASTORE_1,	ICONST_0, ICONST_0,
				 IDIV,	     OP_RETURN, OP_ATHROW };
	struct handler handler = { 0, 5, 6, 0 };
	struct flow_method method = METHOD(code);
	method.handlers = &handler;
	method.handler_count = 1;
	assert_slots(method, 6, "RR./R");
	handler.end = 4; // now only an asynchronous exception gets there
	assert_slots(method, 6, "R../R");
}

TEST(a_reference_survives_a_subroutine_that_another_path_calls_without_it)
{
	const uint8_t code[] = { OP_JSR, 0,	  10,	     OP_ALOAD_0, ASTORE_1, OP_JSR, 0,
				 5,	 ALOAD_1, OP_ATHROW, ASTORE_2,	 OP_RET,   2 };
	assert_slots(METHOD(code), 11, "RR./");
	assert_slots(METHOD(code), 8, "RR./");
}

TEST(switches_reach_every_case)
{
	const uint8_t table[] = { ICONST_0,  OP_TABLESWITCH,
				  0,	     0,
				  0,	     0,
				  0,	     19,
				  0,	     0,
				  0,	     7,
				  0,	     0,
				  0,	     7,
				  0,	     0,
				  0,	     20,
				  OP_RETURN, OP_ALOAD_0,
				  OP_ATHROW };
	const uint8_t lookup[] = { ICONST_0,  OP_LOOKUPSWITCH,
				   0,	      0,
				   0,	      0,
				   0,	      19,
				   0,	      0,
				   0,	      1,
				   0,	      0,
				   0,	      7,
				   0,	      0,
				   0,	      20,
				   OP_RETURN, OP_ALOAD_0,
				   OP_ATHROW };
	assert_slots(METHOD(table), 22, "R../R");
	assert_slots(METHOD(lookup), 22, "R../R");
}

TEST(malformed_code_is_refused)
{
	const uint8_t underflow[] = { POP, OP_RETURN };
	const uint8_t into_an_operand[] = { OP_GOTO, 0, 1, OP_RETURN };
	struct flow_method methods[] = { METHOD(underflow), METHOD(into_an_operand) };
	struct slot_map map;
	for (size_t i = 0; i < COUNT_OF(methods); i++)
		assert_fails(flow_find_references(&methods[i], 0, &map));
}

TEST(random_code_gives_a_map_or_an_error)
{
	uint64_t seed = 2, maps = 0;
	for (int i = 0; i < 50000; i++) {
		size_t size = 1 + next_random(&seed) % 24;
		uint8_t *code = malloc(size);
		for (size_t at = 0; at < size; at++)
			code[at] = (uint8_t)(next_random(&seed) % (at % 2 ? 8 : 205));
		struct flow_method method = method_of(code, size);
		struct slot_map map = { 0 };
		struct error *error = flow_find_references(&method, 0, &map);
		assert_true(error || (map.is_reference && map.stack_depth == 0));
		maps += !error;
		error_free(error);
		free(map.is_reference);
		free(code);
	}
	assert_true(maps > 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_slot_set_on_one_path_only_is_dead),
		cmocka_unit_test(a_long_overwrites_two_references),
		cmocka_unit_test(a_loop_carries_its_stores_back),
		cmocka_unit_test(shuffles_move_references),
		cmocka_unit_test(a_call_counts_its_arguments_and_pushes_its_result),
		cmocka_unit_test(only_instructions_that_throw_reach_a_handler),
		cmocka_unit_test(
			a_reference_survives_a_subroutine_that_another_path_calls_without_it),
		cmocka_unit_test(switches_reach_every_case),
		cmocka_unit_test(malformed_code_is_refused),
		cmocka_unit_test(random_code_gives_a_map_or_an_error),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
