// What the user allows the server.
#pragma once

#include "analysis/index/saved_index.h"

struct server_options {
	char *const *directories; // end with NULL
	bool shows_values;
	unsigned workers;
	const struct cancel *cancel;
	struct index_options index;
};
