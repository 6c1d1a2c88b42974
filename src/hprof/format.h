// The constants of HPROF 1.0.2.
#pragma once

#include "model/types.h"

#define HPROF_MAGIC "JAVA PROFILE 1.0.2"
#define HPROF_OLD_MAGIC "JAVA PROFILE 1.0.1" // JDK 8 writes it for a dump in one record

enum hprof_record {
	HPROF_STRING = 0x01,
	HPROF_LOAD_CLASS = 0x02,
	HPROF_FRAME = 0x04,
	HPROF_TRACE = 0x05,
	HPROF_HEAP_DUMP = 0x0c,
	HPROF_SEGMENT = 0x1c,
	HPROF_END = 0x2c,
};

enum hprof_sub_record {
	HPROF_ROOT_JNI_GLOBAL = 0x01,
	HPROF_ROOT_JNI_LOCAL = 0x02,
	HPROF_ROOT_JAVA_FRAME = 0x03,
	HPROF_ROOT_NATIVE_STACK = 0x04,
	HPROF_ROOT_STICKY_CLASS = 0x05,
	HPROF_ROOT_THREAD_BLOCK = 0x06,
	HPROF_ROOT_MONITOR = 0x07,
	HPROF_ROOT_THREAD = 0x08,
	HPROF_CLASS = 0x20,
	HPROF_INSTANCE = 0x21,
	HPROF_OBJECT_ARRAY = 0x22,
	HPROF_PRIMITIVE_ARRAY = 0x23,
	HPROF_ROOT_UNKNOWN = 0xff,
};

// With 8-byte ids.
enum {
	HPROF_HEADER_SIZE = 31,
	HPROF_RECORD_HEADER_SIZE = 9,
	HPROF_INSTANCE_HEADER_SIZE = 25,
	HPROF_OBJECT_ARRAY_HEADER_SIZE = 25,
	HPROF_PRIMITIVE_ARRAY_HEADER_SIZE = 18,
};

// Objects that were not sampled cite this empty trace. A thread's trace has the thread's serial
// plus one.
#define HPROF_EMPTY_TRACE 1

static inline uint8_t hprof_type_code(enum field_type type)
{
	return type == TYPE_REFERENCE ? 2 : (uint8_t)(type - TYPE_BOOLEAN + 4);
}

static inline bool hprof_type_from_code(uint8_t code, enum field_type *ret)
{
	bool primitive =
		code >= hprof_type_code(TYPE_BOOLEAN) && code <= hprof_type_code(TYPE_LONG);
	*ret = primitive ? TYPE_BOOLEAN + code - hprof_type_code(TYPE_BOOLEAN) : TYPE_REFERENCE;
	return primitive || code == hprof_type_code(TYPE_REFERENCE);
}

static inline unsigned hprof_array_header_size(enum field_type type)
{
	return type == TYPE_REFERENCE ? HPROF_OBJECT_ARRAY_HEADER_SIZE
				      : HPROF_PRIMITIVE_ARRAY_HEADER_SIZE;
}

// A record's length has 32 bits, and an array cannot be split over records.
static inline uint32_t hprof_max_array_length(enum field_type type)
{
	return (UINT32_MAX - hprof_array_header_size(type)) / field_type_size(type);
}
