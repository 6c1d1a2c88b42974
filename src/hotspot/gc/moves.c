#include "hotspot/gc/moves.h"

#include "base/numbers.h"

void moves_deinit(struct moves *moves)
{
	for (enum generation generation = 0; generation < GENERATION_COUNT; generation++)
		free(moves->by_granule[generation]);
	VECTOR_FREE(&moves->forwardings);
	*moves = (struct moves){ 0 };
}

struct address_range moves_next_needed(const struct moves *moves, struct address_range range)
{
	uint64_t size = (uint64_t)1 << moves->granule_shift;
	uint64_t end = min_u64(range.end, moves->heap_start + moves->granule_count * size);
	for (uint64_t at = max_u64(range.start, moves->heap_start), next;
	     moves->needs_old_copies && at < end; at = next) {
		next = moves->heap_start + align_down(at - moves->heap_start, size) + size;
		if (moves_at(moves, YOUNG, at))
			return (struct address_range){ at, min_u64(next, end) };
	}
	return (struct address_range){ range.end, range.end };
}
