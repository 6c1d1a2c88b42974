// What is asked, and where its result goes.
#pragma once

#include "view/document.h"

struct query_request {
	const char *sql; // any number of statements
	enum format format;
	uint64_t most_rows; // of a result; 0 for all
	struct text_sink sink;
};
