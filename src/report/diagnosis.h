// What ran out, and the causes that the heap shows.
#pragma once

#include "report/causes/cause.h"

#define CAUSE_KIND_COUNT 12

struct diagnosis {
	struct jvm_facts facts;
	struct account account;
	struct failure failure;
	bool is_heap_bystander;
	uint64_t live_size;
	size_t count;
	struct cause *causes[CAUSE_KIND_COUNT]; // what explains the error, then by size
	size_t dropped_count;
	struct cause *dropped[CAUSE_KIND_COUNT];
};

// Only what the dump notes.
void diagnosis_take_notes(struct viewer *viewer, struct diagnosis *ret);

// The first half, which needs the tree. `inquiry` has its viewer, graph, tree and strengths.
void diagnosis_examine(struct inquiry *inquiry, const struct threads_view *threads,
		       struct ways *ways, struct diagnosis *ret);

// The second half, after the search for ways. It frees the requests.
void diagnosis_find_holders(struct inquiry *inquiry, struct ways *ways);

// The last step, for which the ways may be gone.
void diagnosis_conclude(struct inquiry *inquiry, struct diagnosis *diagnosis);
void diagnosis_deinit(struct diagnosis *diagnosis);

// The objects that are alive, and what their regions waste.
uint64_t diagnosis_occupied(const struct diagnosis *diagnosis);

// Whether the heap's limit is known, and was far from reached.
bool diagnosis_heap_has_room(const struct diagnosis *diagnosis);

// Whether nothing has run out yet, but the heap is near its limit or past a threshold.
bool diagnosis_heap_is_short(const struct diagnosis *diagnosis);

// Whether something else ran out, or takes far more, while the heap had room, so that what fills it
// is harmless.
bool diagnosis_clears_heap(const struct diagnosis *diagnosis);
