// The fields of an object, the statics of a class and the elements of an array, with their values.
#pragma once

#include "analysis/graph/values.h"

struct field {
	uint32_t name; // in the catalog; 0 for an element
	enum field_type type;
	uint64_t bits; // of a primitive, with its sign; of a reference, the node
};

typedef VECTOR(struct field) field_vector;

// Of an instance or a class, a subclass's first. The caller frees `ret`.
MUST_CHECK struct error *fields_list(struct value_reader *values, uint32_t node, field_vector *ret);

// The one that Java code would see. False if there is none.
bool fields_get(struct value_reader *values, uint32_t node, const char *name, struct field *ret);

// Where the instances of one class have a field.
struct field_place {
	uint32_t name;
	enum field_type type;
	uint32_t at; // a reference's slot, or a primitive's offset
};

// `declarer` is the name of the class or of one of its ancestors. False if there is no such field.
bool fields_locate(const struct graph *graph, const struct heap_class *class, uint32_t declarer,
		   uint32_t name, struct field_place *ret);
struct field fields_at(struct value_reader *values, uint32_t node, struct field_place place);

// 0 unless it is an array.
uint32_t fields_length(struct value_reader *values, uint32_t node);

// `index` is below the length.
struct field fields_element(struct value_reader *values, uint32_t array, uint32_t index);

// Whether the dump has zeros for its values. A constant tells, since older dumps have no note.
bool fields_are_redacted(struct value_reader *values);
