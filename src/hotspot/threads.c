#include "hotspot/threads.h"

void threads_list(struct reader *reader, u64_vector *to)
{
	uint64_t list = read_static(reader, VM_THREAD_LIST);
	uint64_t count = read_field(reader, list, VM_THREAD_LIST_LENGTH);
	uint64_t threads = read_field(reader, list, VM_THREAD_LIST_DATA);
	for (uint64_t i = 0;
	     reader_expect(reader, count <= MAX_THREADS, "thread list") && i < count; i++)
		reader_fail(reader, VECTOR_PUSH(to, read_pointer(reader, threads + i * WORD)));
}
