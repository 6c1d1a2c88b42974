// What the parts of an answer share while they are found.
#pragma once

#include "inspect/findings.h"
#include "inspect/inspection.h"

#define USUAL_TOP 10
#define FEWER_TOP 5

struct asking {
	const struct inspection *inspection;
	struct open_heap *heap;
	struct viewer viewer;
};

static inline size_t limit_of(const struct asking *asking, size_t usual)
{
	return asking->inspection->top ? asking->inspection->top : usual;
}

// False if the work must stop.
static inline bool goes_on(struct asking *asking, struct error *error)
{
	return viewer_check(&asking->viewer,
			    error_first(error, cancel_poll(asking->heap->graph.crew.cancel)));
}

static inline struct value_view view_node(struct asking *asking, uint32_t node)
{
	return view_reference(&asking->viewer, &asking->heap->tree, node);
}

// `referrer` has the field that the question ends at, or is 0. `node` is strongly reachable.
void answer_other_ways(struct asking *asking, uint32_t node, uint32_t referrer,
		       struct other_ways *to);

// Nothing unless `node` is an exception.
void answer_exception(struct asking *asking, uint32_t node, struct object_answer *to);

void answer_threads(struct asking *asking, const char *pattern, struct answer *to);
