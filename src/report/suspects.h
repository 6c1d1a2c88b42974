// The suspects with their chains, and which of them are worth a reader's time.
#pragma once

#include "analysis/passes/suspects.h"
#include "view/values.h"

struct suspect_view {
	struct object_view object;
	uint32_t count;
	const char *example; // how the text calls the member of a group whose chain this is
	struct amount retained;
	struct class_view contents[SUSPECT_CONTENTS]; // counts may be 0
	struct chain_view chain;
	// Another thread than the failed one that has it in a local, unless the chain starts there.
	struct user_view {
		const char *thread; // NULL if there is none
		struct frame_view frame,
			place; // the latter is that or its first caller in the application
	} user;
	bool has_other_roots;
	const char *freed_by;	     // then, the field or element that they all go through; or NULL
	struct entries_view entries; // if values were asked for
	struct value_view key; // then also of the nearest entry of a map that it lies in, if any

	// With those after it that have its class, about its size, and a chain of its shape.
	uint32_t like_count; // 0 if it is counted with an earlier one
	uint64_t like_size;
	bool is_of_vm;
};

typedef VECTOR(struct suspect_view) suspect_views;

// The first half, which needs the tree: a view for each, with up to `limit` entries of a
// collection. The caller frees `ret`, and those entries.
void view_suspects_entries(struct viewer *viewer, const struct tree *tree,
			   const suspect_vector *suspects, size_t limit, suspect_views *ret);

// The second half, when the search has come to them all. `failed_thread` is an id, or 0.
void view_suspects(struct viewer *viewer, struct ways *ways, const suspect_vector *suspects,
		   uint64_t failed_thread, bool with_keys, suspect_views *ret);
