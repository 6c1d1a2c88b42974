// The fields that one class declares.
#pragma once

#include "hotspot/vm/reader.h"
#include "model/types.h"

struct field {
	uint32_t name;
	uint32_t offset; // of a static field, in the class's mirror
	enum field_type type : 8;
	bool is_static;
	bool injected; // added by the VM, and unknown to Java
	bool redacted; // to be written as zero
};

typedef VECTOR(struct field) field_vector;

// Appends them in the order of declaration.
void fields_read(struct reader *reader, struct names *names, uint64_t klass, field_vector *to);
