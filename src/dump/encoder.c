#include "dump/encoder.h"

#include "hotspot/objects.h"
#include "hprof/write.h"

#define ENCODER_CACHE_SIZE (256 * KIB)
#define LENGTHS_PER_GROUP 32
#define GROUPS_PER_TYPE 64
#define ARRAY_GROUPS (TYPE_COUNT * GROUPS_PER_TYPE)

// Like records side by side compress far better, and primitive arrays of like length are often
// alike. Object arrays stay in address order, from which Eclipse MAT infers the size of a
// reference.
static uint32_t group_of(const struct class_table *classes, const struct object *object)
{
	const struct java_class *class = object->class;
	if (class->kind != KIND_ARRAY)
		return ARRAY_GROUPS + class_index(classes, class);
	uint64_t length =
		class->element_type == TYPE_REFERENCE
			? 0
			: min_u64(object->length / LENGTHS_PER_GROUP, GROUPS_PER_TYPE - 1);
	return class->element_type * GROUPS_PER_TYPE + (uint32_t)length;
}

struct error *encoder_init(struct encoder *encoder, const struct image *image,
			   const struct marks *marks)
{
	*encoder = (struct encoder){ .image = image, .marks = marks };
	encoder->group_sizes = calloc(ARRAY_GROUPS + image->classes.all.count, sizeof(uint32_t));
	if (!encoder->group_sizes)
		return error_out_of_memory();
	return cache_init(&encoder->cache, image->memory, ENCODER_CACHE_SIZE);
}

void encoder_deinit(struct encoder *encoder)
{
	cache_deinit(&encoder->cache);
	buffer_deinit(&encoder->scratch);
	VECTOR_FREE(&encoder->records);
	VECTOR_FREE(&encoder->groups);
	free(encoder->group_sizes);
}

static inline uint8_t *store_reference(const struct marks *marks, uint8_t *to, const uint8_t *slot)
{
	return store_be64(to, marks_visible(marks, heap_load_reference(marks->heap, slot)));
}

static void store_fields(const struct marks *marks, uint8_t *to, const struct java_class *class,
			 const uint8_t *object)
{
	VECTOR_FOR_EACH (field, &class->fields) {
		const uint8_t *slot = object + field->offset;
		if (field->type == TYPE_REFERENCE)
			to = store_reference(marks, to, slot);
		else
			to = hprof_store_value(
				to, field->type,
				field->redacted
					? 0
					: load_unsigned(slot, field_type_size(field->type)));
	}
}

static void store_elements(const struct encoder *encoder, uint64_t array, uint8_t *to,
			   enum field_type type, const uint8_t *from, size_t count)
{
	const struct marks *marks = encoder->marks;
	if (type == TYPE_REFERENCE)
		for (size_t i = 0; i < count; i++)
			to = store_reference(marks, to, from + i * marks->heap->reference_size);
	else if (encoder->image->redacted && !index_map_has(&encoder->image->kept_arrays, array))
		memset(to, 0, count * field_type_size(type));
	else
		hprof_store_values(to, type, from, count);
}

static inline uint32_t trace_of(const struct encoder *encoder, uint64_t address)
{
	uint32_t trace = HPROF_EMPTY_TRACE;
	index_map_get(&encoder->image->trace_by_address, address, &trace);
	return trace;
}

static uint64_t array_record_size(enum field_type type, uint64_t length)
{
	return hprof_array_header_size(type) + length * field_type_size(type);
}

static struct error *encode_object(struct encoder *encoder, uint64_t address)
{
	const struct class_table *classes = &encoder->image->classes;
	struct object object = { 0 };
	TRY(object_read(encoder->image->heap, classes, &encoder->cache, address, &object));
	const struct java_class *class = object.class;
	if (!class || (class->kind == KIND_ARRAY && object.size >= LARGE_ARRAY_SIZE))
		return object_reject(address);
	if (object_mirrored_class(classes, &object, address))
		return NULL;
	const uint8_t *bytes = cache_view(&encoder->cache, address, object.size);
	if (!bytes)
		return cache_take_error(&encoder->cache);

	struct record record = { group_of(classes, &object),
				 class->kind == KIND_ARRAY
					 ? (uint32_t)array_record_size(class->element_type,
								       object.length)
					 : HPROF_INSTANCE_HEADER_SIZE + class->values_size };
	uint8_t *to = buffer_extend(&encoder->scratch, record.size);
	if (!to || encoder->scratch.size > INT32_MAX)
		return error_out_of_memory();
	if (class->kind == KIND_ARRAY) {
		to = hprof_store_array_header(to, address, trace_of(encoder, address),
					      class->mirror, class->element_type, object.length);
		store_elements(encoder, address, to, class->element_type, bytes + class->size,
			       object.length);
	} else {
		to = hprof_store_instance_header(to, address, trace_of(encoder, address),
						 class->mirror, class->values_size);
		store_fields(encoder->marks, to, class, bytes);
	}
	if (!encoder->group_sizes[record.group])
		TRY(VECTOR_PUSH(&encoder->groups, record.group));
	encoder->group_sizes[record.group] += record.size;
	return VECTOR_PUSH(&encoder->records, record);
}

// The instances of one class all have one size.
static struct error *note_runs(const struct encoder *encoder, size_t start, stride_runs *to)
{
	VECTOR_FOR_EACH (group, &encoder->groups) {
		size_t end = start + encoder->group_sizes[*group];
		if (*group >= ARRAY_GROUPS) {
			uint32_t values_size =
				encoder->image->classes.all.items[*group - ARRAY_GROUPS]
					.values_size;
			TRY(VECTOR_PUSH(to, (struct stride_run){ start, end,
								 HPROF_INSTANCE_HEADER_SIZE +
									 values_size }));
		}
		start = end;
	}
	return NULL;
}

// A counting sort: each group's size turns into the place of its next record.
static void copy_by_group(struct encoder *encoder, uint8_t *to)
{
	uint32_t *places = encoder->group_sizes, place = 0;
	VECTOR_FOR_EACH (group, &encoder->groups) {
		uint32_t size = places[*group];
		places[*group] = place;
		place += size;
	}
	const uint8_t *from = encoder->scratch.bytes;
	VECTOR_FOR_EACH (record, &encoder->records) {
		memcpy(to + places[record->group], from, record->size);
		places[record->group] += record->size;
		from += record->size;
	}
	VECTOR_FOR_EACH (group, &encoder->groups)
		places[*group] = 0;
}

struct error *encode_objects(struct encoder *encoder, const struct job *job, struct plain *to)
{
	const struct marks *marks = encoder->marks;
	encoder->scratch.size = encoder->records.count = encoder->groups.count = 0;
	for (uint64_t word = marks_bit(marks, job->start) / 64;
	     marks_address(marks, word * 64) < job->end; word++) {
		for (uint64_t bits = bitmap_word(&marks->live, word); bits; bits &= bits - 1) {
			uint64_t address =
				marks_address(marks, word * 64 + (uint64_t)__builtin_ctzll(bits));
			if (address >= job->start && address < job->end)
				TRY(encode_object(encoder, address));
		}
	}
	if (!encoder->records.count)
		return NULL;
	encoder->object_count += encoder->records.count;
	hprof_put_record_header(&to->bytes, HPROF_SEGMENT, (uint32_t)encoder->scratch.size);
	TRY(note_runs(encoder, to->bytes.size, &to->runs));
	uint8_t *body = buffer_extend(&to->bytes, encoder->scratch.size);
	if (body)
		copy_by_group(encoder, body);
	return buffer_check(&to->bytes);
}

struct error *encode_array_piece(struct encoder *encoder, const struct job *job, struct buffer *to)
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
	encoder->scratch.size = 0;
	uint8_t *from = buffer_extend(&encoder->scratch, count << class->element_shift);
	uint8_t *elements = buffer_extend(to, count * field_type_size(type));
	if (!from || !elements)
		return error_out_of_memory();
	TRY(memory_read(encoder->image->memory,
			array->address + class->size + (job->start << class->element_shift), from,
			encoder->scratch.size));
	store_elements(encoder, array->address, elements, type, from, count);
	return NULL;
}
