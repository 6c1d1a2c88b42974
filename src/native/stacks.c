#include "native/stacks.h"

#include "hotspot/stacks/threads.h"

#define THREAD_RECORD_SIZE (4 * KIB) // at most
#define LEAST_STACK (16 * KIB)
#define MOST_STACK (4 * GIB)

void stacks_claim_of_java(struct survey *survey)
{
	struct reader *reader = &survey->reader;
	u64_vector threads = { 0 };
	threads_list(reader, &threads);
	VECTOR_FOR_EACH (thread, &threads) {
		struct address_range stack = thread_stack(reader, *thread);
		if (stack.end - stack.start > MOST_STACK)
			continue;
		struct stack_size noted = { *thread, residence_claim(&survey->residence, stack) };
		survey->account->resident[MEMORY_STACKS] += noted.resident;
		reader_fail(reader, VECTOR_PUSH(&survey->stacks, noted));
	}
	VECTOR_FREE(&threads);
}

// The C library keeps its record of a thread at the top, with the stack's start and size.
uint64_t stacks_size_below(struct survey *survey, uint64_t top)
{
	const uint8_t *record =
		read_bytes(&survey->reader, top - THREAD_RECORD_SIZE, THREAD_RECORD_SIZE);
	for (size_t at = 0; record && at + 2 * WORD <= THREAD_RECORD_SIZE; at += WORD) {
		uint64_t start = load_u64(record + at), size = load_u64(record + at + WORD);
		if (start + size == top && size >= LEAST_STACK && size <= MOST_STACK &&
		    size % THREAD_RECORD_SIZE == 0)
			return size;
	}
	return 0;
}

void stacks_claim_others(struct survey *survey)
{
	for (struct address_range run = survey_next_unclaimed(survey, 0); run.start < run.end;
	     run = survey_next_unclaimed(survey, run.end))
		survey_claim(survey,
			     (struct address_range){ run.end - stacks_size_below(survey, run.end),
						     run.end },
			     MEMORY_STACKS);
}
