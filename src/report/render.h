// The parts of report_render.
#pragma once

#include "report/report.h"

void render_json(const struct report *report, struct buffer *to);

// The title, the diagnosis in a few sentences, and the totals.
void write_opening(struct document *document, const struct report *report);

// The same sentences alone, each on a line.
void write_diagnosis(struct document *document, const struct report *report);

// After the word "thread".
void write_user(struct document *document, const struct user_view *user);

// Below this, a suspect or a thread is left out of an abridged report.
uint64_t trivial_size(const struct report *report);

// The next suspect after `previous` that people are shown; the first for NULL. NULL at the end.
const struct suspect_view *next_suspect(const struct report *report,
					const struct suspect_view *previous);

void write_picture(const struct report *report, struct buffer *to);
