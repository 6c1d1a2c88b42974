// The parts of report_render.
#pragma once

#include "report/report.h"

void render_json(const struct report *report, struct buffer *to);

// Of an HTML page: all before its content, the picture, and all after.
void page_begin(const struct report *report, struct buffer *to);
void page_picture(const struct report *report, struct buffer *to);
void page_end(struct buffer *to);
