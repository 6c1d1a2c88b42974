// Puts like records of a dump side by side, as our own dumps have them, so that they compress
// better and faster. Records move only among their neighbours in a segment, so every length stays.
#pragma once

#include "base/range.h"
#include "gzip/member.h"
#include "hprof/read.h"

#define LENGTHS_PER_GROUP 32
#define GROUPS_PER_TYPE 64
#define ARRAY_GROUPS (TYPE_COUNT * GROUPS_PER_TYPE)

// Primitive arrays of like length are often alike. Object arrays stay in address order, from which
// Eclipse MAT infers the size of a reference.
static inline uint32_t group_of_array(enum field_type type, uint32_t length)
{
	uint64_t by_length = type == TYPE_REFERENCE
				     ? 0
				     : min_u64(length / LENGTHS_PER_GROUP, GROUPS_PER_TYPE - 1);
	return type * GROUPS_PER_TYPE + (uint32_t)by_length;
}

// `bytes` are those of `part` of the reader's file, which is less than 4 GiB, and `to` is empty.
// The reader stands at the item in which the part starts, and gets any error.
void hprof_regroup(struct hprof_reader *reader, struct address_range part, const uint8_t *bytes,
		   struct plain *to);
