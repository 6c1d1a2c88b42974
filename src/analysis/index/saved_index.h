// The parts of one open heap in the user's cache. It is only a cache: a part that cannot be used is
// built again. docs/saved-index.md has its rules.
#pragma once

#include "analysis/graph/graph.h"
#include "analysis/index/part.h"

enum heap_part {
	PART_GRAPH,
	PART_TREE,
	PART_WAYS,
	PART_IDS,
	PART_REFERRERS,
	PART_COUNT
};

struct index_options {
	uint64_t limit; // on all indexes together; with 0 none is used
	// For damage that shows only in the middle of an answer. It must end the process.
	void (*abandon)(struct error *error);
	bool will_be_kept; // and not merely used
};

// A zeroed one has nothing, and keeps nothing.
struct saved_index {
	uint64_t limit;
	int dump;
	struct part_origin origin;
	char stem[STEM_LENGTH + 1];
	struct saved_part parts[PART_COUNT];
	bool is_saved[PART_COUNT];
	bool is_refused; // a part could not be written, so no more is tried
};

// What was written just now.
struct kept_index {
	bool is_new; // and no mere addition
	uint64_t size;
	char directory[PATH_MAX];
};

// Before the dump is read. `dump` outlives the index, which must then stay where it is.
void saved_index_init(struct saved_index *index, int dump, const struct index_options *options);

// Makes `into` use the saved part, as contents.h says. Call saved_index_release in any case, before
// `into` is freed.
bool saved_index_restore(struct saved_index *index, enum heap_part part, const struct graph *graph,
			 void *into);
void saved_index_release(struct saved_index *index, enum heap_part part);

// Between questions, since someone may have written to the files meanwhile.
void saved_index_review(struct saved_index *index);

// Writes those of `parts` that are neither NULL nor saved, and adds them to `kept`.
MUST_CHECK struct error *saved_index_keep(struct saved_index *index,
					  void *const parts[static PART_COUNT],
					  struct kept_index *kept);
