// What a heap holds, as values of SQL.
#pragma once

#include <sqlite3.h>

#include "inspect/inspection.h"
#include "view/values.h"

// The heap as one statement sees it.
struct querying {
	struct inspection *inspection;
	struct open_heap *heap;
	const struct graph *graph;
	struct names texts;
	struct viewer viewer; // whose error ends the statement
	struct buffer text;   // of the present cell
};

struct cell {
	enum {
		CELL_NULL,
		CELL_INTEGER,
		CELL_REAL,
		CELL_TEXT // valid until the next cell is made
	} type;
	int64_t integer;
	double real;
	const char *text;
};

#define NULL_CELL ((struct cell){ CELL_NULL })

// What each object has beside its fields. These are columns, and functions too.
struct property {
	const char *name;
	struct cell (*find)(struct querying *querying, uint32_t node);
};

#define PROPERTY_COUNT 8
extern const struct property PROPERTIES[PROPERTY_COUNT];

static inline struct cell cell_integer(int64_t integer)
{
	return (struct cell){ CELL_INTEGER, .integer = integer };
}

// The empty text is NULL.
static inline struct cell cell_text(const char *text)
{
	return (struct cell){ *text ? CELL_TEXT : CELL_NULL, .text = text };
}

// These take numbers in the catalog's names.
struct cell cell_name(struct querying *querying, uint32_t name);
struct cell cell_class_name(struct querying *querying, uint32_t name);

// `node` may be 0.
struct cell cell_id(struct querying *querying, uint32_t node);
struct cell cell_retained(struct querying *querying, uint32_t node);

// A number or a text if it reads as one, and otherwise an id.
struct cell cell_value(struct querying *querying, struct field value);

static inline struct cell cell_reference(struct querying *querying, uint32_t node)
{
	return cell_value(querying, (struct field){ .type = TYPE_REFERENCE, .bits = node });
}

// Takes `error`, which may be NULL. False if the statement must end.
bool querying_check(struct querying *querying, struct error *error);

// The node with this id, or 0.
uint32_t querying_find(struct querying *querying, sqlite3_value *id);

// What a question of `inspect` names. If it starts at an object, a path that this lacks gives null.
MUST_CHECK struct error *querying_resolve(struct querying *querying, const char *question,
					  bool starts_at_object, struct field *ret);

void cell_give(struct querying *querying, struct cell cell, sqlite3_context *to);
