// The account of an image's memory, in two steps around the marking. A failure in either costs the
// account or a part of it, and never the dump.
#pragma once

#include "native/owners.h"

struct native_request {
	const struct vm *vm;
	const struct memory *image, *pagemap;
	const struct process *process; // whose memory that is; NULL for a core
	uint64_t private_size;	       // of that process, as the kernel counts it; or 0
	const struct cancel *cancel;
	struct account *account; // with what /proc has told
	uint64_t heap_used;
	uint64_t memory;   // that the blocks and their owners may take
	bool must_hurry;   // since the JVM waits meanwhile, or its memory is short
	bool needs_owners; // however little malloc has
};

struct native {
	struct native_request request;
	struct maps maps;
	struct survey survey;
	struct owners_table owners; // it has a survey while longs are wanted
	struct cancel cancel;
	uint64_t time_left, deadline;
	bool is_late;
	struct error *cancelled;
};

// Notes what is resident, so call it before anything of the image is given back. `ret` must stay
// where it is. Call native_deinit in any case. These three fail only if they are cancelled.
MUST_CHECK struct error *native_begin(struct native_request request, struct native *ret);

// Before the marking.
MUST_CHECK struct error *native_split(struct native *native, const struct class_table *classes);

// After it. The owners are then as tally_groups leaves them.
MUST_CHECK struct error *native_find_owners(struct native *native);
void native_deinit(struct native *native);

// NULL unless the marker is to offer longs.
static inline struct owners_table *native_owners(struct native *native)
{
	return native->owners.survey ? &native->owners : NULL;
}
