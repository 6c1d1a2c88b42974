// A page that the JVM has copied takes memory for the child alone. A thread moves such pages to a
// file, and reads of the image find them there.
#pragma once

#include <stdatomic.h>

#include "hold/fork/child.h"

enum urgency {
	SPILL_NOT,
	SPILL_AT_LEISURE,
	SPILL_AT_ONCE
};

struct spill {
	struct fork *fork;
	struct memory child; // where the pages that were moved read as zeros
	struct memory child_pages, jvm_pages;
	int file;
	uint64_t disk_reserve;
	// For each page of the fork's copied ranges, its number in the file from 1, or 0.
	_Atomic uint32_t *slots;
	size_t slot_count;
	u64_vector first_slots; // of each range
	pthread_t thread;
	bool runs;
	_Atomic enum urgency urgency;
	atomic_bool stopping;
	atomic_bool lost_pages; // they could not be read back
	_Atomic uint64_t size;
};

// Takes `file`, of whose disk `disk_reserve` bytes are left alone. On success `*image` and
// `*pagemap` read through the spill. Call spill_close in any case, after the last read.
MUST_CHECK struct error *spill_start(struct spill *spill, struct fork *fork,
				     const struct process *jvm, int file, uint64_t disk_reserve,
				     struct memory *pagemap, struct memory *image);
void spill_close(struct spill *spill);
