#include "hotspot/gc/shenandoah.h"

#include "hotspot/gc/spaces.h"
#include "hotspot/stacks/threads.h"

#define FORWARDED ((uint64_t)3)
#define RESERVE_SHARE 20 // one part in so many is kept for moving objects into

// Bits of the collector's state.
enum {
	HAS_FORWARDED = 1,
	IS_CLEARING = 16
};

static const char *find_obstacle(struct reader *reader)
{
	if (!vm_layout(reader)->collector_data_offset)
		return "Shenandoah before JDK 17";
	return vm_has_all(reader, VM_SHENANDOAH_REGIONS, VM_SHENANDOAH_TRASH)
		       ? NULL
		       : "this build's Shenandoah";
}

// Each thread has a copy, which is up to date at a safepoint.
static uint64_t read_state(struct reader *reader)
{
	u64_vector threads = { 0 };
	threads_list(reader, &threads);
	uint64_t state =
		threads.count
			? read_unsigned(reader,
					threads.items[0] + vm_layout(reader)->collector_data_offset,
					1)
			: 0;
	VECTOR_FREE(&threads);
	return state;
}

static bool is_clearing(struct reader *reader)
{
	return read_state(reader) & IS_CLEARING;
}

static uint64_t count_regions(struct reader *reader)
{
	uint64_t count = read_field(reader, read_static(reader, VM_HEAP), VM_SHENANDOAH_COUNT);
	return reader_expect(reader, count <= MAX_REGIONS, "table of regions") ? count : 0;
}

static uint64_t read_region(struct reader *reader, uint64_t index)
{
	uint64_t regions = read_field(reader, read_static(reader, VM_HEAP), VM_SHENANDOAH_REGIONS);
	return read_pointer(reader, regions + index * WORD);
}

static bool is_in_state(struct reader *reader, uint64_t region, enum vm_entry state)
{
	return read_field(reader, region, VM_SHENANDOAH_STATE) == vm_value(reader, state);
}

static void read_spaces(struct reader *reader, const struct heap *heap, struct spaces *to)
{
	for (uint64_t i = 0, count = count_regions(reader); i < count && !reader->error; i++) {
		uint64_t region = read_region(reader, i);
		struct address_range used = { read_field(reader, region, VM_SHENANDOAH_BOTTOM),
					      read_field(reader, region, VM_SHENANDOAH_TOP) };
		spaces_add(reader, used, to);
		to->free += subtract_or_zero(
			used.start + heap->size / count,
			is_in_state(reader, region, VM_SHENANDOAH_TRASH) ? used.start : used.end);
	}
	to->free = subtract_or_zero(to->free, heap->size / RESERVE_SHARE);
}

static uint64_t resolve(struct reader *reader, uint64_t reference, uint64_t colour)
{
	(void)colour;
	if (!moves_at(reader->moves, YOUNG, reference) || reference % WORD)
		return reference;
	uint64_t header = read_pointer(reader, reference);
	return (header & FORWARDED) == FORWARDED && header > FORWARDED ? header - FORWARDED
								       : reference;
}

static void read_moves(struct reader *reader, const struct heap *heap, struct moves *to)
{
	uint64_t count = count_regions(reader),
		 shift = read_static(reader, VM_SHENANDOAH_SHIFT) & 31;
	*to = (struct moves){ .heap_start = heap->start,
			      .granule_count = count,
			      .granule_shift = (unsigned)shift,
			      .by_granule[YOUNG] = calloc(count + 1, sizeof(uint32_t)) };
	if (!to->by_granule[YOUNG]) {
		reader_fail(reader, error_out_of_memory());
		return;
	}
	for (uint64_t i = 0; i < count && !reader->error; i++) {
		uint64_t region = read_region(reader, i);
		reader_expect(reader,
			      read_field(reader, region, VM_SHENANDOAH_BOTTOM) ==
				      heap->start + (i << shift),
			      "table of regions");
		to->by_granule[YOUNG][i] = is_in_state(reader, region, VM_SHENANDOAH_MOVING) ||
					   is_in_state(reader, region, VM_SHENANDOAH_MOVING_PINNED);
		to->needs_old_copies |= to->by_granule[YOUNG][i];
	}
	// This checks the place of the state, which the VM does not describe.
	if (to->needs_old_copies &&
	    reader_expect(reader, read_state(reader) & HAS_FORWARDED, "collector's state"))
		to->resolve = resolve;
}

const struct collector SHENANDOAH_COLLECTOR = {
	.name = "Shenandoah",
	.read_spaces = read_spaces,
	.find_obstacle = find_obstacle,
	.read_moves = read_moves,
	.is_clearing = is_clearing,
};
