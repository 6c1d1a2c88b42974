// What grew and what shrank between two dumps. Only strongly reachable objects count.
#pragma once

#include "analysis/open_heap.h"
#include "diff/precedence.h"
#include "view/heap_file.h"

#define CHANGE_CONTENTS 3

struct diff_options {
	struct heap_options loading;
	enum format format; // which decides how much is listed
	size_t top;	    // of each section; 0 for the format's default
};

struct class_change {
	const char *name;
	struct amount amounts[SIDE_COUNT];
};

struct holder_change {
	const char *owner;
	struct amount amounts[SIDE_COUNT];
	struct class_change contents[CHANGE_CONTENTS]; // those without a name are unused
	size_t path_length;
	const char *path[MAX_SHAPE_DEPTH]; // the root, and each field that tells why
	bool has_chain;			   // unless the new heap has no such holder
	struct chain_view chain;
};

struct holder_changes {
	size_t count, total;
	struct holder_change *items; // the largest change first
};

struct diff {
	struct diff_options options;
	struct allowance allowance; // which the heaps share with the sums
	struct names texts;
	struct precedence precedence;
	struct holdings holdings;
	struct heap_file files[SIDE_COUNT];
	struct account accounts[SIDE_COUNT];
	struct holder_changes grown, shrunk;
	size_t class_total;
	VECTOR(struct class_change) classes; // the largest change first
};

// Call diff_deinit in any case; until then `diff` must stay where it is.
void diff_init(struct diff *diff, const struct diff_options *options);

// The step of diff_read that fills the holdings, for a heap that the caller has open. It finds the
// ways to all objects; call ways_deinit in any case.
void diff_add_up(struct diff *diff, enum side side, struct viewer *viewer, struct ways *ways);
void diff_deinit(struct diff *diff);

// Survey the new heap, read the old one, and read the new. The old one may be surveyed before all
// that. Each heap is closed before these return. Causes call the file "it".
MUST_CHECK struct error *diff_survey(struct diff *diff, enum side side,
				     const struct heap_input *input);
MUST_CHECK struct error *diff_read(struct diff *diff, enum side side,
				   const struct heap_input *input);

// In bytes; below 0 if the heap has shrunk.
static inline int64_t diff_growth(const struct diff *diff)
{
	return size_change(diff->holdings.all);
}

// Whether the sizes of one are exact and those of the other are not.
static inline bool diff_mixes_sizes(const struct diff *diff)
{
	return diff->files[OLD_SIDE].exact_sizes != diff->files[NEW_SIDE].exact_sizes;
}

MUST_CHECK struct error *diff_render(const struct diff *diff, struct buffer *to);

// Adds "change", "old" and "new" to the open object.
void json_amounts(struct json *json, const struct amount *amounts);
