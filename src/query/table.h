// A table of a heap, and its binding to SQLite.
#pragma once

#include "query/cells.h"

#define NO_ROW UINT64_MAX

struct table;

// A row is a number that its table gives a meaning. `key` is the node that the row was found by, or
// 0. A table has `seek` or an `argument`.
struct table_kind {
	const char *name;
	const char *const *columns; // end with NULL
	bool has_argument;	    // as its last column; then it is a table-valued function
	uint64_t keys;		    // a bit for each column of ids that `list` takes

	// The first row from `row` on, or NO_ROW.
	uint64_t (*seek)(const struct table *table, uint64_t row);
	struct error *(*list)(const struct table *table, int column, uint32_t key, u64_vector *ret);
	struct cell (*read)(struct table *table, uint32_t key, uint64_t row, int column);
};

struct column {
	char *name;
	bool is_hidden; // from SELECT *
	// Of a field:
	uint32_t declarer, field; // names in the catalog
	uint32_t located_in;	  // one more than the index of the class that `place` is for
	bool is_present;
	struct field_place place;
	// Of a column that rows are looked up by:
	uint64_t lookups;
	u64_vector index; // each is a hash of the value above the position in `rows`
};

struct table {
	struct querying *querying;
	const struct table_kind *kind;
	VECTOR(struct column) columns;
	uint8_t *kinships; // of a class's table; see subtypes.h
	u64_vector rows;   // all, once a column has an index
};

// A name that the table has already gets a number.
MUST_CHECK struct error *table_add_column(struct table *table, const char *name,
					  struct column column);

// Takes `table`, which is from malloc, in any case.
MUST_CHECK struct error *table_register(sqlite3 *database, const char *name, struct table *table);
void table_free(void *table);
