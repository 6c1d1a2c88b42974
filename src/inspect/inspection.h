// A heap that is open for questions and queries.
#pragma once

#include "inspect/question.h"
#include "view/heap_file.h"
#include "view/view.h"

struct inspection {
	struct open_heap heap;
	struct value_store store;
	struct heap_file file;
	bool is_redacted;
	// Set by the caller:
	bool hides_values; // though the dump has them
	enum format format;
	size_t top; // of each list; 0 for the defaults
};

// Call inspection_close in any case.
MUST_CHECK struct error *inspection_open(struct inspection *inspection,
					 const struct heap_input *input,
					 const struct heap_options *options);
void inspection_close(struct inspection *inspection);

// Builds the tree and finds all ways, unless that was done before.
MUST_CHECK struct error *inspection_find_ways(struct inspection *inspection);

// After an answer: saves the index of a large dump. A failure only costs the next question time.
void inspection_keep(struct inspection *inspection, struct kept_index *ret);

struct viewer inspection_viewer(struct inspection *inspection, struct names *texts);

// As question_resolve.
MUST_CHECK struct error *inspection_resolve(struct inspection *inspection,
					    struct value_reader *values, const char *question,
					    struct subject *ret);

// Writes the string or the array of primitives that `question` names, and nothing else.
MUST_CHECK struct error *inspection_write_raw(struct inspection *inspection, const char *question,
					      struct text_sink sink);
