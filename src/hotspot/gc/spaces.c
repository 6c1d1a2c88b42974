#include "hotspot/gc/spaces.h"

#include "hotspot/stacks/threads.h"

#define LEAST_FREE_BYTES (3 * MIB)
#define LEAST_FREE_SHARE 20 // one part in this many

void spaces_add(struct reader *reader, struct address_range used, struct spaces *to)
{
	if (used.start < used.end)
		reader_fail(reader, VECTOR_PUSH(&to->used, used));
}

// A humongous object runs through several full regions.
static void join_neighbours(range_vector *ranges)
{
	VECTOR_SORT(ranges, compare_u64);
	size_t kept = 0;
	VECTOR_FOR_EACH (range, ranges) {
		if (kept && ranges->items[kept - 1].end >= range->start)
			ranges->items[kept - 1].end =
				max_u64(ranges->items[kept - 1].end, range->end);
		else
			ranges->items[kept++] = *range;
	}
	ranges->count = kept;
}

void spaces_read(struct reader *reader, const struct heap *heap, struct spaces *ret)
{
	*ret = (struct spaces){ 0 };
	heap->collector->read_spaces(reader, heap, ret);
	join_neighbours(&ret->used);
	VECTOR_FOR_EACH (range, &ret->used)
		reader_expect(reader,
			      range->start >= heap->start && range->end <= heap->start + heap->size,
			      "list of heap spaces");
}

void spaces_deinit(struct spaces *spaces)
{
	VECTOR_FREE(&spaces->used);
}

void spaces_list_buffer_ends(struct reader *reader, range_vector *to)
{
	u64_vector threads = { 0 };
	threads_list(reader, &threads);
	VECTOR_FOR_EACH (thread, &threads) {
		uint64_t buffer = *thread + vm_value(reader, VM_THREAD_BUFFER);
		struct address_range unused = { read_field(reader, buffer, VM_BUFFER_TOP),
						read_field(reader, buffer, VM_BUFFER_END) };
		if (unused.start && unused.start < unused.end)
			reader_fail(reader, VECTOR_PUSH(to, unused));
	}
	VECTOR_FREE(&threads);
	VECTOR_SORT(to, compare_u64);
}

bool spaces_nearly_full(const struct vm *vm)
{
	struct reader reader;
	struct spaces spaces;
	reader_init(&reader, &vm->memory, &vm->entries, NULL);
	spaces_read(&reader, &vm->heap, &spaces);
	bool full = reader.error ||
		    spaces.free < max_u64(LEAST_FREE_BYTES, vm->heap.capacity / LEAST_FREE_SHARE);
	spaces_deinit(&spaces);
	error_discard(reader_finish(&reader));
	return full;
}
