// The types of Java fields and array elements.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum field_type {
	TYPE_REFERENCE,
	TYPE_BOOLEAN,
	TYPE_CHAR,
	TYPE_FLOAT,
	TYPE_DOUBLE,
	TYPE_BYTE,
	TYPE_SHORT,
	TYPE_INT,
	TYPE_LONG,
	TYPE_COUNT,
};

#define FIELD_TYPE_LETTERS "LZCFDBSIJ" // in descriptors

// A reference counts as a whole address, however the heap stores it.
static inline unsigned field_type_size(enum field_type type)
{
	static const uint8_t sizes[TYPE_COUNT] = { 8, 1, 2, 4, 8, 1, 2, 4, 8 };
	return sizes[type];
}

// `letter` is the first of a descriptor, as in JVMS 4.3.2.
static inline bool field_type_from_descriptor(char letter, enum field_type *ret)
{
	for (enum field_type type = 0; type < TYPE_COUNT; type++) {
		if (FIELD_TYPE_LETTERS[type] == (letter == '[' ? 'L' : letter)) {
			*ret = type;
			return true;
		}
	}
	return false;
}
