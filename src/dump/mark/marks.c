#include "dump/mark/marks.h"

void marks_deinit(struct marks *marks)
{
	bitmap_deinit(&marks->live);
	free(marks->blocks);
	VECTOR_FREE(&marks->large_arrays);
	VECTOR_FREE(&marks->hidden_roots);
	VECTOR_FREE(&marks->listed);
	VECTOR_FREE(&marks->varying);
	VECTOR_FREE(&marks->stack_owners);
}

struct error *marks_list(const struct marks *marks, uint64_t start, uint64_t end, u64_vector *to)
{
	uint64_t first = marks_bit(marks, align_up(start, 1U << marks->heap->alignment_shift));
	uint64_t limit = marks_bit(marks, align_up(end, 1U << marks->heap->alignment_shift));
	to->count = 0;
	for (uint64_t bit = align_down(first, 64); bit < limit; bit += 64) {
		uint64_t bits = bitmap_word(&marks->live, bit / 64);
		if (bit < first)
			bits &= UINT64_MAX << (first - bit);
		if (limit - bit < 64)
			bits &= ~(UINT64_MAX << (limit - bit));
		if (!VECTOR_RESERVE(to, to->count + 64))
			return error_out_of_memory();
		uint64_t *at = to->items + to->count, base = marks_address(marks, bit);
		for (unsigned shift = marks->heap->alignment_shift; bits; bits &= bits - 1)
			*at++ = base + ((uint64_t)__builtin_ctzll(bits) << shift);
		to->count = (size_t)(at - to->items);
	}
	return NULL;
}
