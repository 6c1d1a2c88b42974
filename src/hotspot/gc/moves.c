#include "hotspot/gc/moves.h"

#include "base/numbers.h"

struct error *moves_copy_forwardings(struct moves *moves, const struct memory *memory,
				     uint64_t size, const struct cancel *cancel)
{
	VECTOR_FOR_EACH (forwarding, &moves->forwardings) {
		uint64_t needed = forwarding->entry_count * sizeof(*forwarding->copy);
		if (needed > size || !(forwarding->copy = malloc(needed)))
			break;
		size -= needed;
		TRY(memory_read(memory, forwarding->entries, forwarding->copy, needed));
		TRY(cancel_poll(cancel));
	}
	return NULL;
}

void moves_deinit(struct moves *moves)
{
	for (enum generation generation = 0; generation < GENERATION_COUNT; generation++)
		free(moves->by_granule[generation]);
	VECTOR_FOR_EACH (forwarding, &moves->forwardings)
		free(forwarding->copy);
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
