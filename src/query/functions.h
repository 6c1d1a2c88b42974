// Each property of an object as a function: of an id or a static field, and of a path from there.
#pragma once

#include "query/cells.h"

struct function {
	struct querying *querying;
	const struct property *property;
};

// `ret` outlives the database.
MUST_CHECK struct error *functions_register(sqlite3 *database, struct querying *querying,
					    struct function ret[static PROPERTY_COUNT]);
