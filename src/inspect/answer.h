// The answer to one question about an open heap.
#pragma once

#include "inspect/findings.h"
#include "inspect/inspection.h"

#define THREAD_QUESTION "thread " // and a pattern of names

// A question that has no answer is no failure of this. `question` outlives the result. Call
// answer_deinit in any case.
MUST_CHECK struct error *answer_find(struct inspection *inspection, const char *question,
				     struct answer *ret);
void answer_deinit(struct answer *answer);

// For people. The title comes once.
void write_inspection_title(const struct inspection *inspection, struct buffer *to);
void write_answer(const struct inspection *inspection, const struct answer *answer,
		  struct buffer *to);

// For programs: one whole document, on one line if it answers standard input.
void json_answers(const struct inspection *inspection, const struct answer *answers, size_t count,
		  bool is_one_line, struct buffer *to);
