// What a question names: an address or a class, and then a path of fields, indexes and keys.
#pragma once

#include "analysis/graph/fields.h"
#include "analysis/graph/values.h"
#include "analysis/open_heap.h"

#define MAX_QUESTION_LENGTH 4096

struct subject {
	u32_vector classes; // with that name, as indexes in the catalog; empty after an address
	bool is_class;	    // since no path follows
	struct field value; // otherwise
	uint32_t referrer;  // if the last step is a field or an array's element, what has that
	bool lacks_values;
	bool leads_nowhere; // the path is well formed, but these objects lack one of its steps
};

struct path_step {
	enum {
		STEP_FIELD,
		STEP_INDEX,
		STEP_KEY
	} kind;
	char text[MAX_QUESTION_LENGTH];
};

// Moves `*path`, which is shorter than a question may be, past its first step.
MUST_CHECK struct error *question_read_step(const char **path, struct path_step *ret);

// The classes with this full or short name. The caller frees `ret`, in any case.
MUST_CHECK struct error *question_find_classes(const struct graph *graph, const char *name,
					       u32_vector *ret);

// The caller frees `ret->classes`, in any case.
MUST_CHECK struct error *question_resolve(struct open_heap *heap, struct value_reader *values,
					  const char *question, bool lacks_values,
					  struct subject *ret);
