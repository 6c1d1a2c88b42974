// Where glibc's malloc has its memory. No symbol and no version number is needed: the layout is
// told from the structures themselves.
#pragma once

#include "native/survey.h"

#define CHUNK_FLAGS 7
#define FAST_BINS 10

// A stretch of chunks.
struct malloc_heap {
	uint64_t start, end;
	uint64_t first_chunk;
	uint64_t top; // of its arena; 0 for a chunk that was mapped on its own
	bool is_main;
};

struct arenas {
	VECTOR(struct malloc_heap) heaps;
	u64_vector fast_bins; // the address of each arena's
};

// Claims the arenas' heaps as malloc that is unread. It finds none under another allocator.
void arenas_claim(struct survey *survey, struct arenas *ret);

// The same for the chunks that were mapped on their own. These are on no list, so all else that
// could look like one must be claimed first.
void arenas_claim_mapped(struct survey *survey, struct arenas *arenas);

// The size of such a chunk at the start of this page, or 0.
uint64_t arenas_mapped_size(struct survey *survey, uint64_t page);
void arenas_deinit(struct arenas *arenas);
