// Walks the records of a plain HPROF file. The file is untrusted: no length is believed beyond
// what the file holds. A reader keeps its first error, and then finds no more items.
#pragma once

#include "hprof/format.h"
#include "target/cache.h"

// A place between two items, from which reading can start again.
struct hprof_cursor {
	uint64_t offset;
	uint64_t segment_end; // not above `offset` outside a segment
};

struct hprof_reader {
	struct cache cache;
	uint64_t file_size;
	unsigned id_size;
	struct hprof_cursor at;
	struct error *error;
};

// A record, or a sub-record of a segment. A segment itself is an item with nothing in it.
struct hprof_item {
	bool in_segment;
	uint8_t tag;
	uint64_t id;
	uint64_t class_id;    // of an instance or object array; of a class, its superclass
	enum field_type type; // of an array's elements
	uint32_t length;      // of an array
	uint64_t body, end;   // a record's body, an object's values, a class's field tables
};

struct hprof_declared_field {
	uint64_t name;
	enum field_type type;
	uint64_t value_offset; // of a static; 0 for an instance field
};

// Reads the header. Call hprof_reader_finish in any case.
void hprof_reader_init(struct hprof_reader *reader, const struct memory *file, uint64_t size);
MUST_CHECK struct error *hprof_reader_finish(struct hprof_reader *reader);
void hprof_fail(struct hprof_reader *reader, struct error *error);

// False at the end, and after an error.
bool hprof_next(struct hprof_reader *reader, struct hprof_item *ret);

// A big-endian number of up to 8 bytes.
uint64_t hprof_number(struct hprof_reader *reader, uint64_t offset, unsigned size);

static inline unsigned hprof_value_size(const struct hprof_reader *reader, enum field_type type)
{
	return type == TYPE_REFERENCE ? reader->id_size : field_type_size(type);
}

// For the fields of a class item, the statics first. `visit` may be NULL. Gives the item's end.
uint64_t hprof_class_fields(struct hprof_reader *reader, const struct hprof_item *class,
			    void (*visit)(void *context, const struct hprof_declared_field *field),
			    void *context);
