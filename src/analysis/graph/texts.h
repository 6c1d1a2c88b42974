// The characters of strings. The graph does not keep them, so they are read from the file again.
#pragma once

#include "analysis/graph/graph.h"

#define MAX_TEXT_BYTES 1024

struct text_request {
	uint32_t node; // a String or a char[]
	const char **to;
	bool is_utf_16;
};

typedef VECTOR(struct text_request) text_requests;

// Reads in the file's order, and empties `requests`. The texts are kept in `names`; one that
// cannot be read is left as it is.
MUST_CHECK struct error *texts_read(struct graph *graph, text_requests *requests,
				    struct names *names);
