#include "hotspot/gc/zgc.h"

#include "hotspot/gc/colours.h"
#include "hotspot/gc/spaces.h"
#include "hotspot/gc/zgc_references.h"

#define MAX_ENTRIES (64 * MIB) // of one page
// It reserves 16 times the heap's size, and as much again on a machine with several nodes.
#define MOST_SPREAD 32

// In a ZGeneration. The size of the map of forwardings precedes it.
enum {
	GENERATION_MAP_SIZE = 32,
	GENERATION_MAP = 40
};

// Each kind has these entries, in this order.
enum part {
	HEAP,
	BASE,
	OFFSET_LIMIT,
	OFFSET_BITS,
	STALE_BITS,
	CLEARING,
	PAGES,
	PAGE_TOP,
	FORWARDING_SIZE,
	FORWARDING_SHIFT,
	FORWARDING_LENGTH,
	FORWARDING_USERS,
};

_Static_assert(VM_X_FORWARDING_USERS - VM_X_HEAP == FORWARDING_USERS &&
		       VM_Z_FORWARDING_USERS - VM_Z_HEAP == FORWARDING_USERS,
	       "the order of the entries");

static bool is_generational(struct reader *reader)
{
	return vm_has(reader, VM_Z_IS_GENERATIONAL) ? read_static(reader, VM_Z_IS_GENERATIONAL)
						    : vm_has(reader, VM_Z_YOUNG);
}

static enum vm_entry entry_of(struct reader *reader, enum part part)
{
	return (is_generational(reader) ? VM_Z_HEAP : VM_X_HEAP) + part;
}

static uint64_t read_part(struct reader *reader, uint64_t base, enum part part)
{
	return read_field(reader, base, entry_of(reader, part));
}

static const char *find_obstacle(struct reader *reader)
{
	if (!vm_layout(reader)->collector_data_offset)
		return "ZGC before JDK 17";
	if (!vm_has(reader, VM_SAFEPOINT_STATE))
		return "ZGC without libjvm's .symtab";
	bool is_described = is_generational(reader)
				    ? vm_has_all(reader, VM_Z_HEAP, VM_Z_THREAD_SIZE)
				    : vm_has_all(reader, VM_X_HEAP, VM_X_FORWARDINGS);
	return is_described ? NULL : "this build's ZGC";
}

// Each map has a pointer for each granule.
static uint64_t find_forwardings(struct reader *reader, enum generation generation)
{
	if (!is_generational(reader))
		return generation == YOUNG
			       ? read_field(reader, read_part(reader, 0, HEAP), VM_X_FORWARDINGS)
			       : 0;
	uint64_t owner = read_static(reader, generation == YOUNG ? VM_Z_YOUNG : VM_Z_OLD);
	reader_expect(reader,
		      read_pointer(reader, owner + GENERATION_MAP_SIZE) ==
			      read_part(reader, 0, OFFSET_LIMIT) >> Z_GRANULE_SHIFT,
		      "generation");
	return read_pointer(reader, owner + GENERATION_MAP);
}

static void read_bounds(struct reader *reader, struct heap *to)
{
	uint64_t limit = read_part(reader, 0, OFFSET_LIMIT),
		 bits = read_part(reader, 0, OFFSET_BITS);
	to->start = read_part(reader, 0, BASE);
	to->offset_bits = bits;
	to->capacity = read_pointer(reader, vm_value(reader, VM_MAX_HEAP));
	to->size = min_u64(limit, align_up(min_u64(limit, to->capacity) * MOST_SPREAD, Z_GRANULE));
	reader_expect(reader, limit - 1 <= bits && !(bits & (bits + 1)) && !(to->start & bits),
		      "heap layout");
	// So that a layout which we do not know is found before the JVM is touched.
	find_forwardings(reader, OLD);
	if (is_generational(reader))
		colours_find_watermark(reader);
}

static void read_spaces(struct reader *reader, const struct heap *heap, struct spaces *to)
{
	uint64_t pages = read_part(reader, read_part(reader, 0, HEAP), PAGES), taken = 0;
	for (uint64_t granule = 0; granule < heap->size >> Z_GRANULE_SHIFT && !reader->error;
	     granule++) {
		uint64_t page = read_pointer(reader, pages + granule * WORD);
		if (!page)
			continue;
		uint64_t start = granule << Z_GRANULE_SHIFT, end = (granule + 1) << Z_GRANULE_SHIFT;
		taken += end - start;
		end = min_u64(end, read_part(reader, page, PAGE_TOP));
		spaces_add(reader, (struct address_range){ heap->start + start, heap->start + end },
			   to);
	}
	to->free = subtract_or_zero(heap->capacity, taken);
}

static void add_forwarding(struct reader *reader, uint64_t address, uint64_t page, struct moves *to)
{
	struct forwarding forwarding = {
		.page = page,
		.entries = address + vm_value(reader, entry_of(reader, FORWARDING_SIZE)),
		.entry_count = read_part(reader, address, FORWARDING_LENGTH),
		.alignment_shift = read_part(reader, address, FORWARDING_SHIFT) & 31,
	};
	uint64_t count = forwarding.entry_count;
	if (reader_expect(reader, count && count <= MAX_ENTRIES && !(count & (count - 1)),
			  "forwarding table"))
		reader_fail(reader, VECTOR_PUSH(&to->forwardings, forwarding));
}

static void read_generation(struct reader *reader, enum generation generation, struct moves *to)
{
	uint64_t map = find_forwardings(reader, generation), last = 0;
	uint32_t *numbers = to->by_granule[generation] =
		calloc(to->granule_count + 1, sizeof(*numbers));
	if (!numbers)
		reader_fail(reader, error_out_of_memory());
	for (uint64_t granule = 0; numbers && map && granule < to->granule_count && !reader->error;
	     granule++) {
		uint64_t address = read_pointer(reader, map + granule * WORD);
		if (address && address != last)
			add_forwarding(reader, address,
				       to->heap_start + (granule << Z_GRANULE_SHIFT), to);
		if (address)
			numbers[granule] = (uint32_t)to->forwardings.count;
		last = address;
	}
}

static void read_moves(struct reader *reader, const struct heap *heap, struct moves *to)
{
	*to = (struct moves){ .heap_start = heap->start,
			      .granule_count = heap->size >> Z_GRANULE_SHIFT,
			      .granule_shift = Z_GRANULE_SHIFT,
			      .offset_bits = heap->offset_bits,
			      .stale_bits = read_part(reader, 0, STALE_BITS),
			      .good_bits = { read_static(reader, VM_Z_YOUNG_GOOD_BITS),
					     read_static(reader, VM_Z_OLD_GOOD_BITS) },
			      .watermark_field = is_generational(reader)
							 ? colours_find_watermark(reader)
							 : 0 };
	read_generation(reader, YOUNG, to);
	read_generation(reader, OLD, to);
	if (!reader->error)
		to->resolve = is_generational(reader) ? zgc_resolve_coloured : zgc_resolve_viewed;
}

static bool is_clearing(struct reader *reader)
{
	return read_unsigned(reader, vm_value(reader, entry_of(reader, CLEARING)), 1);
}

// With no page to spare, it slides objects within their own, and counts that page's users below 0.
static bool is_sliding(struct reader *reader, const struct heap *heap, enum generation generation)
{
	uint64_t map = find_forwardings(reader, generation);
	for (uint64_t granule = 0; map && granule < heap->size >> Z_GRANULE_SHIFT && !reader->error;
	     granule++) {
		uint64_t forwarding = read_pointer(reader, map + granule * WORD);
		if (forwarding &&
		    read_s32(reader,
			     forwarding + vm_value(reader, entry_of(reader, FORWARDING_USERS))) < 0)
			return true;
	}
	return false;
}

static bool is_torn(struct reader *reader, const struct heap *heap)
{
	return is_sliding(reader, heap, YOUNG) || is_sliding(reader, heap, OLD) ||
	       (is_generational(reader) && colours_are_changing(reader));
}

const struct collector Z_COLLECTOR = {
	.name = "ZGC",
	.shares_heap = true,
	.read_spaces = read_spaces,
	.find_obstacle = find_obstacle,
	.read_bounds = read_bounds,
	.read_moves = read_moves,
	.is_clearing = is_clearing,
	.is_torn = is_torn,
};
