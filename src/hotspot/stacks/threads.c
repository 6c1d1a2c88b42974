#include "hotspot/stacks/threads.h"

void threads_list(struct reader *reader, u64_vector *to)
{
	if (!vm_has(reader, VM_THREAD_LIST)) {
		struct list_guard guard = { 0 };
		for (uint64_t thread = read_static(reader, VM_FIRST_THREAD);
		     reader_step(reader, &guard, thread, MAX_THREADS, "thread list");
		     thread = read_field(reader, thread, VM_THREAD_NEXT))
			reader_fail(reader, VECTOR_PUSH(to, thread));
		return;
	}
	uint64_t list = read_static(reader, VM_THREAD_LIST);
	uint64_t count = read_field(reader, list, VM_THREAD_LIST_LENGTH);
	uint64_t threads = read_field(reader, list, VM_THREAD_LIST_DATA);
	for (uint64_t i = 0;
	     reader_expect(reader, count <= MAX_THREADS, "thread list") && i < count; i++)
		reader_fail(reader, VECTOR_PUSH(to, read_pointer(reader, threads + i * WORD)));
}

struct address_range thread_stack(struct reader *reader, uint64_t thread)
{
	uint64_t base = read_field(reader, thread, VM_THREAD_STACK_BASE);
	return (struct address_range){ base - read_field(reader, thread, VM_THREAD_STACK_SIZE),
				       base };
}
