// SQL on an open heap. docs/query.md describes the tables.
#pragma once

#include "inspect/inspection.h"
#include "query/request.h"

#define MAX_STATEMENT_SIZE MIB

#define QUERY_SCHEMA_HELP \
	"\n  SELECT tenant, count(*), sum(_retained) FROM Product GROUP BY 1\n" \
	"\n" \
	"The SQL is SQLite's. Each class is a table, with its subtypes; write a name with\n" \
	"dots or $ in double quotes. Its columns are its fields, and _id, _class,\n" \
	"_shallow, _retained, _size, _value, _owner and _chain. Strings, boxes, enums and\n" \
	"dates read as values, and other references as ids. The other tables:\n" \
	"  objects (the columns with _)     classes (id, name, super, loader)\n" \
	"  fields (class, name, type)       refs (source, target, field, position, strong)\n" \
	"  roots (id, kind, thread)         threads (id, name, retained, failed)\n" \
	"  locals (thread, depth, id, value)\n" \
	"  frames (thread, depth, class, method, file, line)\n" \
	"  entries(ID) (key, value, key_id, value_id)\n" \
	"  dominated(ID) (_id, _class, _shallow, _retained)\n" \
	"The functions id, class, shallow, retained, size, value, owner and chain take an\n" \
	"id or a static field, and may take a path: value(_id, 'customer.name').\n"

// Fails in a build without SQLite.
MUST_CHECK struct error *query_check_build(void);

// Whether `sql` ends with a statement's semicolon.
bool query_is_complete(const char *sql);

// Writes one result for each statement, and stops at the first that fails.
MUST_CHECK struct error *query_run(struct inspection *inspection,
				   const struct query_request *request);
