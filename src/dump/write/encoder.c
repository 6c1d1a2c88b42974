#include "dump/write/encoder.h"

#include "hprof/regroup.h"
#include "hprof/write.h"

#define BATCH_SIZE 64 // instances whose entries and records stay in the fastest cache

struct listed_entry {
	uint32_t offset, group;
};

struct grouped_entry {
	uint64_t address;
	const uint8_t *bytes;
};

struct error *encoder_init(struct encoder *encoder, const struct image *image,
			   const struct marks *marks)
{
	*encoder = (struct encoder){ .image = image, .marks = marks };
	encoder->group_counts = calloc(ARRAY_GROUPS + image->classes.all.count, sizeof(uint32_t));
	return encoder->group_counts ? NULL : error_out_of_memory();
}

void encoder_deinit(struct encoder *encoder)
{
	VECTOR_FREE(&encoder->addresses);
	VECTOR_FREE(&encoder->listed);
	VECTOR_FREE(&encoder->grouped);
	VECTOR_FREE(&encoder->groups);
	free(encoder->group_counts);
}

// Keeps only the addresses that get a record.
static struct error *list_entries(struct encoder *encoder, const struct buffer *gathered)
{
	const struct heap heap = *encoder->image->heap;
	const struct java_class *classes = encoder->image->classes.all.items;
	u64_vector *addresses = &encoder->addresses;
	size_t count = 0, offset = 0;
	if (!VECTOR_RESERVE(&encoder->listed, addresses->count))
		return error_out_of_memory();
	encoder->groups.count = 0;
	for (size_t i = 0; i < addresses->count; i++) {
		uint32_t tag = load_u32(gathered->bytes + offset), group = ARRAY_GROUPS + tag;
		if (tag & TAG_ALONE) {
			offset += TAG_SIZE;
			continue;
		}
		const struct java_class *class = &classes[tag & TAG_INDEX];
		size_t size = entry_offset(&heap, class->size);
		if (class->kind == KIND_ARRAY) {
			uint32_t length = load_u32(gathered->bytes + offset + TAG_SIZE);
			group = group_of_array(class->element_type, length);
			size += tag & TAG_BLANK ? 0 : (size_t)length << class->element_shift;
		}
		if (!encoder->group_counts[group]++)
			TRY(VECTOR_PUSH(&encoder->groups, group));
		addresses->items[count] = addresses->items[i];
		encoder->listed.items[count++] = (struct listed_entry){ (uint32_t)offset, group };
		offset += size;
	}
	addresses->count = encoder->listed.count = count;
	return NULL;
}

// A counting sort: each group's count turns into the place where the group ends.
static struct error *group_entries(struct encoder *encoder, const struct buffer *gathered)
{
	uint32_t *places = encoder->group_counts, place = 0;
	size_t count = encoder->listed.count;
	if (!VECTOR_RESERVE(&encoder->grouped, count))
		return error_out_of_memory();
	VECTOR_FOR_EACH (group, &encoder->groups) {
		uint32_t members = places[*group];
		places[*group] = place;
		place += members;
	}
	for (size_t i = 0; i < count; i++) {
		struct listed_entry entry = encoder->listed.items[i];
		encoder->grouped.items[places[entry.group]++] =
			(struct grouped_entry){ encoder->addresses.items[i],
						gathered->bytes + entry.offset };
	}
	return NULL;
}

static inline uint32_t trace_of(const struct encoder *encoder, uint64_t address)
{
	uint32_t trace = HPROF_EMPTY_TRACE;
	index_map_get(&encoder->image->trace_by_address, address, &trace);
	return trace;
}

// One field of each of some instances.
struct column {
	const struct grouped_entry *entries;
	size_t count, offset;
	uint8_t *to;
	size_t stride;
};

// Inlined for each type, so that the loop has no branch.
static inline __attribute__((always_inline)) void store_values(struct column column,
							       enum field_type type, size_t size)
{
	for (size_t i = 0; i < column.count; i++)
		hprof_store_value(column.to + i * column.stride, type,
				  load_unsigned(column.entries[i].bytes + column.offset, size));
}

static void store_column(const struct marks *marks, enum field_type type, struct column column)
{
	const struct heap heap = *marks->heap; // which no store of bytes can change
	switch (type) {
	case TYPE_REFERENCE:
		for (size_t i = 0; i < column.count; i++) {
			const uint8_t *slot = column.entries[i].bytes + column.offset;
			store_be64(column.to + i * column.stride,
				   marks_visible(marks, heap_load_reference(&heap, slot)));
		}
		break;
	case TYPE_BOOLEAN:
	case TYPE_BYTE:
		store_values(column, TYPE_BYTE, 1);
		break;
	case TYPE_CHAR:
	case TYPE_SHORT:
		store_values(column, TYPE_SHORT, 2);
		break;
	case TYPE_INT:
		store_values(column, TYPE_INT, 4);
		break;
	case TYPE_FLOAT:
		store_values(column, TYPE_FLOAT, 4);
		break;
	case TYPE_DOUBLE:
		store_values(column, TYPE_DOUBLE, 8);
		break;
	default:
		store_values(column, TYPE_LONG, 8);
	}
}

static void store_instances(const struct encoder *encoder, const struct java_class *class,
			    struct column column)
{
	for (size_t i = 0; i < column.count; i++) {
		uint64_t address = column.entries[i].address;
		hprof_store_instance_header(column.to + i * column.stride, address,
					    trace_of(encoder, address), class->mirror,
					    class->values_size);
	}
	column.to += HPROF_INSTANCE_HEADER_SIZE;
	VECTOR_FOR_EACH (field, &class->fields) {
		column.offset = entry_offset(encoder->image->heap, field->offset);
		store_column(encoder->marks, field->type, column);
		column.to += field_type_size(field->type);
	}
}

// NULL if memory is short, or if a damaged heap would overfill the segment.
static uint8_t *extend_segment(struct buffer *segment, uint64_t size)
{
	return segment->size + size > INT32_MAX ? NULL : buffer_extend(segment, size);
}

static struct error *put_instances(const struct encoder *encoder, const struct java_class *class,
				   const struct grouped_entry *entries, size_t count,
				   struct plain *to)
{
	uint32_t stride = HPROF_INSTANCE_HEADER_SIZE + class->values_size;
	size_t start = to->bytes.size;
	uint8_t *records = extend_segment(&to->bytes, count * stride);
	if (!records)
		return error_out_of_memory();
	for (size_t at = 0; at < count; at += BATCH_SIZE)
		store_instances(encoder, class,
				(struct column){ .entries = entries + at,
						 .count = min_u64(count - at, BATCH_SIZE),
						 .offset = 0,
						 .to = records + at * stride,
						 .stride = stride });
	return VECTOR_PUSH(
		&to->runs,
		(struct stride_run){ .start = start, .end = to->bytes.size, .stride = stride });
}

// `from` is NULL for a blank array.
static void store_elements(const struct marks *marks, uint8_t *to, enum field_type type,
			   const uint8_t *from, size_t count)
{
	if (!from) {
		memset(to, 0, count * field_type_size(type));
	} else if (type != TYPE_REFERENCE) {
		hprof_store_values(to, type, from, count);
	} else {
		const struct heap heap = *marks->heap;
		for (; count > 0; count--, from += heap.reference_size)
			to = store_be64(to, marks_visible(marks, heap_load_reference(&heap, from)));
	}
}

static uint64_t array_record_size(enum field_type type, uint64_t length)
{
	return hprof_array_header_size(type) + length * field_type_size(type);
}

static struct error *put_arrays(const struct encoder *encoder, const struct grouped_entry *entries,
				size_t count, struct buffer *to)
{
	const struct image *image = encoder->image;
	for (const struct grouped_entry *entry = entries; entry < entries + count; entry++) {
		uint32_t tag = load_u32(entry->bytes), length = load_u32(entry->bytes + TAG_SIZE);
		const struct java_class *class = &image->classes.all.items[tag & TAG_INDEX];
		enum field_type type = class->element_type;
		uint8_t *record = extend_segment(to, array_record_size(type, length));
		if (!record)
			return error_out_of_memory();
		record = hprof_store_array_header(record, entry->address,
						  trace_of(encoder, entry->address), class->mirror,
						  type, length);
		store_elements(encoder->marks, record, type,
			       tag & TAG_BLANK
				       ? NULL
				       : entry->bytes + entry_offset(image->heap, class->size),
			       length);
	}
	return NULL;
}

struct error *encode_objects(struct encoder *encoder, const struct job *job,
			     const struct buffer *gathered, struct plain *to)
{
	TRY(marks_list(encoder->marks, job->start, job->end, &encoder->addresses));
	TRY(list_entries(encoder, gathered));
	if (!encoder->listed.count)
		return NULL;
	TRY(group_entries(encoder, gathered));
	encoder->object_count += encoder->listed.count;
	size_t segment = to->bytes.size, place = 0;
	hprof_put_record_header(&to->bytes, HPROF_SEGMENT, 0);
	VECTOR_FOR_EACH (group, &encoder->groups) {
		const struct grouped_entry *entries = encoder->grouped.items + place;
		size_t count = encoder->group_counts[*group] - place;
		place += count;
		encoder->group_counts[*group] = 0;
		if (*group < ARRAY_GROUPS)
			TRY(put_arrays(encoder, entries, count, &to->bytes));
		else
			TRY(put_instances(encoder,
					  &encoder->image->classes.all.items[*group - ARRAY_GROUPS],
					  entries, count, to));
	}
	hprof_end_record(&to->bytes, segment);
	return buffer_check(&to->bytes);
}

struct error *encode_array_piece(struct encoder *encoder, const struct job *job,
				 const struct buffer *gathered, struct buffer *to)
{
	const struct large_array *array = job->array;
	const struct java_class *class = array->class;
	enum field_type type = class->element_type;
	if (job->start == 0) {
		uint32_t length = (uint32_t)min_u64(array->length, hprof_max_array_length(type));
		hprof_put_record_header(to, HPROF_SEGMENT,
					(uint32_t)array_record_size(type, length));
		uint8_t *header = buffer_extend(to, hprof_array_header_size(type));
		if (header)
			hprof_store_array_header(header, array->address,
						 trace_of(encoder, array->address), class->mirror,
						 type, length);
		encoder->object_count++;
	}
	size_t count = job->end - job->start;
	uint8_t *elements = buffer_extend(to, count * field_type_size(type));
	if (!elements)
		return error_out_of_memory();
	store_elements(encoder->marks, elements, type, gathered->size ? gathered->bytes : NULL,
		       count);
	return NULL;
}
