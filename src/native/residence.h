// Which private pages of an image are resident, and which of those have been given a kind. Pages of
// files that were never written do not count here.
#pragma once

#include "base/cancel.h"
#include "base/containers/bitmap.h"
#include "base/range.h"
#include "os/elf/core.h"

// A private, readable mapping, or its part outside the heap.
struct area {
	uint64_t start, end;
	uint64_t first_bit;
	bool is_of_file;
	bool is_of_code; // known only of a process
};

struct residence {
	const struct memory *image, *pagemap; // the latter's `read` is NULL for a core
	const struct cancel *cancel;
	uint64_t page_size;
	unsigned page_shift;
	uint64_t zero_frame;	   // or 0
	VECTOR(struct area) areas; // in address order
	const struct area *last_found;
	struct bitmap resident, claimed;
	uint64_t heap_size; // resident
	// The image, with zeros for all else. To read a page that was never touched would map one,
	// and to read a device's could do anything.
	struct memory memory;
};

// `ret` has its image, its pagemap and its cancel, and must stay where it is. Call residence_deinit
// in any case.
MUST_CHECK struct error *residence_of_process(uint64_t private_size, const struct maps *maps,
					      struct address_range heap, struct residence *ret);
MUST_CHECK struct error *residence_of_core(const struct core *core, struct address_range heap,
					   struct residence *ret);
void residence_deinit(struct residence *residence);

// NULL if none holds `address`.
const struct area *residence_area(struct residence *residence, uint64_t address);

// The resident bytes in `range`, claimed or not.
uint64_t residence_size(struct residence *residence, struct address_range range);

// Claims all pages that `range` touches. Gives the size of the resident ones that were unclaimed.
uint64_t residence_claim(struct residence *residence, struct address_range range);

// Whether it is anonymous memory, or a part that is only reserved, of which nothing is claimed.
bool residence_is_unclaimed(struct residence *residence, struct address_range range);

// The first run of resident pages in `within`, cut to it; empty past the last.
struct address_range residence_next_run(struct residence *residence, struct address_range within,
					bool only_unclaimed);
