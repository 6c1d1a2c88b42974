// Shenandoah and ZGC move objects while the application runs, and mend each reference only when it
// is next used. This is what it takes to find the object of one that is not mended yet.
#pragma once

#include "base/cancel.h"
#include "base/range.h"
#include "os/memory/memory.h"

// Generational ZGC keeps the age of a reference in its low bits, as a colour. Only in stacks and in
// code are references plain, and their colour is kept elsewhere.
#define NO_COLOUR 0

enum generation {
	YOUNG, // or the only one
	OLD,
	GENERATION_COUNT
};

// Where ZGC has put the objects of one page.
struct forwarding {
	uint64_t page, entries, entry_count;
	unsigned alignment_shift;
	uint64_t *copy; // of its entries, or NULL
};

struct reader;

struct moves {
	// NULL while every reference is an address. An address comes back as it is.
	uint64_t (*resolve)(struct reader *reader, uint64_t reference, uint64_t colour);
	uint64_t heap_start, granule_count;
	unsigned granule_shift;
	// For each granule of the heap, 0 unless objects have left it. ZGC's numbers are those of
	// `forwardings`, plus 1.
	uint32_t *by_granule[GENERATION_COUNT];
	bool needs_old_copies; // since they have the new addresses

	// Of ZGC.
	VECTOR(struct forwarding) forwardings;
	uint64_t offset_bits, stale_bits, good_bits[GENERATION_COUNT];
	uint64_t watermark_field; // of a thread; 0 unless references have colours
};

// Lookups hit the tables at random, and would mostly miss a cache. So this copies as many of them
// as fit into `size` bytes.
MUST_CHECK struct error *moves_copy_forwardings(struct moves *moves, const struct memory *memory,
						uint64_t size, const struct cancel *cancel);
void moves_deinit(struct moves *moves);

// The first run in `range` that resolving may read. If there is none, it is empty and at the end.
struct address_range moves_next_needed(const struct moves *moves, struct address_range range);

static inline uint32_t moves_at(const struct moves *moves, enum generation generation,
				uint64_t address)
{
	uint64_t granule = (address - moves->heap_start) >> moves->granule_shift;
	return granule < moves->granule_count ? moves->by_granule[generation][granule] : 0;
}
