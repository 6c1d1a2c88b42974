// Values as Java prints them.
#pragma once

#include "analysis/graph/fields.h"

#define MAX_LITERAL_LENGTH 200 // in Java's chars
#define MAX_WHOLE_LENGTH (256 * MIB)

enum literal {
	NO_LITERAL,
	PLAIN_LITERAL,
	TEXT_LITERAL,
	CUT_TEXT_LITERAL
};

// Knows primitives, strings and their builders, boxes, enums, dates and UUIDs. For any other object
// it appends nothing.
enum literal literal_append(struct value_reader *values, struct field value, struct buffer *to);

// The same for programs: a text is whole, and a Date is in ISO 8601. A primitive is not appended,
// and a box is replaced by the primitive in it.
enum literal literal_read_whole(struct value_reader *values, struct field *value,
				struct buffer *to);
