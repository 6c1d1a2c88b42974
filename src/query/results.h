// The rows of one statement as a table, JSON or CSV, written as they come.
#pragma once

#include <sqlite3.h>

#include "inspect/inspection.h"
#include "query/request.h"

struct results {
	const struct query_request *request;
	sqlite3_stmt *statement;
	int column_count;
	uint64_t row_count;
	struct json json; // its text is what is yet to be written, in any format
	// A table holds back its first rows, which set the widths.
	struct buffer held; // each cell ends with a NUL
	struct text_column {
		size_t width;
		bool has_numbers;
	} * columns;
};

// Call results_end in any case.
MUST_CHECK struct error *results_begin(struct results *results, const struct inspection *inspection,
				       const struct query_request *request,
				       sqlite3_stmt *statement);

// Adds the statement's present row.
MUST_CHECK struct error *results_add(struct results *results);

// Takes `error`, which may be NULL, and returns it. `has_more` if rows were left out.
MUST_CHECK struct error *results_end(struct results *results, struct error *error, bool has_more);
