// What inspect and query share: one open heap, and questions from standard input.
#pragma once

#include "cli/heaps.h"
#include "cli/reporting.h"
#include "inspect/inspection.h"

struct session {
	const struct options *options;
	struct reporting reporting;
	struct heap_source source;
	struct inspection inspection;
	bool has_failed; // to answer a question
};

struct dialogue {
	const char *greeting, *prompt;
	size_t longest; // question, in bytes; of a longer one, enough is kept to say so
	// May be NULL; then each line is a question. It is asked after a line with a semicolon.
	bool (*is_complete)(const char *text);
	// A question that has no answer is no error, but is passed to session_refuse.
	struct error *(*answer)(struct session *session, char *question);
};

// For a command's settle. Options too may be questions. `stems` name the output for a file, and
// for a JVM.
MUST_CHECK struct error *session_settle(struct options *options, bool has_other_questions,
					unsigned formats, const char *stems[static 2]);

// Opens the heap of the options, does the work, and closes it.
MUST_CHECK struct error *session_run(const struct options *options,
				     struct error *(*work)(struct session *session),
				     int *exit_status);

MUST_CHECK struct error *session_converse(struct session *session, const struct dialogue *dialogue);

// Prints the error, and makes the command fail in the end.
void session_refuse(struct session *session, const struct error *error);

struct text_sink session_sink(struct session *session);

// Appends a line of standard input with its end, but no more than shows that it is too long. False
// if there is none.
bool session_read_line(size_t longest, struct buffer *to);
