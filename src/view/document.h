// Writes one structure as plain text, Markdown or HTML. Names from a heap go in only through
// document_name, which keeps them text in each.
#pragma once

#include "base/containers/buffer.h"

#define MAX_INDENT 16 // of a row
#define TEXTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
	FORMAT_HTML,
	FORMAT_COLLAPSED,
	FORMAT_JFR,
	FORMAT_CSV
};

struct document {
	enum format format;
	struct buffer *to;
	enum {
		IN_NOTHING,
		IN_TITLE,
		IN_HEADING,
		IN_LINE,
		IN_ROW
	} state;
	bool is_in_section, is_aside;
};

// In HTML these write all of the page before and after its content.
void document_begin_page(struct document *document, const char *title, const char *name);
void document_end_page(struct document *document);

// Words and names follow each of these.
void document_heading(struct document *document, bool is_title);
void document_line(struct document *document, unsigned indent);

// A whole heading, which says how many are left out.
void document_counted_heading(struct document *document, const char *title, size_t shown,
			      size_t total);

// A table has columns of figures, then one of words. Lists of texts end with NULL.
void document_table(struct document *document, const char *const *titles);
void document_row(struct document *document, const char *const *figures, unsigned indent);

// Ends the last heading, line or table.
void document_end(struct document *document);

// The lines up to the next heading matter less than those before.
void document_aside(struct document *document);

// Ends the last section too.
void document_finish(struct document *document);

// Our own words, which hold no markup.
void document_words(struct document *document, const char *format, ...) PRINTF_LIKE(2, 3);
void document_name(struct document *document, const char *name);

// For an HTML element's text or attribute.
void escape_for_html(struct buffer *to, const char *text);
