// Which fields vary among a suspect's many like objects, and which do not.
#pragma once

#include "analysis/passes/suspects.h"
#include "view/values.h"

#define VARIETY_SAMPLES 100
#define MAX_VARIETY_FIELDS 32
#define VARIETY_EXAMPLES 3

struct variety {
	const char *class; // NULL if it has no such objects
	uint64_t count;
	size_t field_count;
	struct field_variety {
		const char *path;
		unsigned present, distinct; // in the samples
		unsigned commonest;	    // how many have the first example
		struct value_view examples[VARIETY_EXAMPLES];
	} fields[MAX_VARIETY_FIELDS];
};

void variety_find(struct viewer *viewer, const struct tree *tree, const struct suspect *suspect,
		  struct variety *ret);

// A section, with at most `limit` fields.
void write_variety(struct document *document, const struct variety *variety, size_t limit);
void json_variety(struct json *json, const struct variety *variety);
