// The suspects with their chains, and which of them are worth a reader's time.
#pragma once

#include "analysis/passes/suspects.h"
#include "report/view.h"

struct suspect_view {
	struct object_view object;
	uint32_t count;
	struct amount retained;
	struct class_view contents[SUSPECT_CONTENTS]; // counts may be 0
	struct chain_view chain;
	bool has_other_roots;

	// With those after it that have its class, about its size, and a chain of its shape.
	uint32_t like_count; // 0 if it is counted with an earlier one
	uint64_t like_size;
	bool is_of_vm;
};

typedef VECTOR(struct suspect_view) suspect_views;

// The search has come to them all. The caller frees `ret`.
void view_suspects(struct viewer *viewer, struct ways *ways, const suspect_vector *suspects,
		   suspect_views *ret);
