#include "hprof/write.h"

#define SEGMENT_SIZE MIB

static void put_value(struct buffer *to, enum field_type type, uint64_t value)
{
	uint8_t *at = buffer_extend(to, field_type_size(type));
	if (at)
		hprof_store_value(at, type, value);
}

static void put_u8(struct buffer *to, uint8_t value)
{
	put_value(to, TYPE_BYTE, value);
}

static void put_u16(struct buffer *to, uint16_t value)
{
	put_value(to, TYPE_SHORT, value);
}

static void put_u32(struct buffer *to, uint32_t value)
{
	put_value(to, TYPE_INT, value);
}

static void put_u64(struct buffer *to, uint64_t value)
{
	put_value(to, TYPE_LONG, value);
}

void hprof_put_header(struct buffer *to, uint64_t milliseconds)
{
	buffer_append(to, HPROF_MAGIC, sizeof(HPROF_MAGIC));
	put_u32(to, sizeof(uint64_t));
	put_u64(to, milliseconds);
}

void hprof_put_record_header(struct buffer *to, enum hprof_record tag, uint32_t length)
{
	put_u8(to, tag);
	put_u32(to, 0); // the time
	put_u32(to, length);
}

void hprof_end_record(struct buffer *to, size_t start)
{
	size_t body = start + HPROF_RECORD_HEADER_SIZE;
	if (!to->failed)
		store_be32(to->bytes + body - sizeof(uint32_t), (uint32_t)(to->size - body));
}

void hprof_put_string(struct buffer *to, uint64_t id, const char *text, uint32_t length)
{
	hprof_put_record_header(to, HPROF_STRING, 8 + length);
	put_u64(to, id);
	buffer_append(to, text, length);
}

void hprof_put_load_class(struct buffer *to, uint32_t serial, uint64_t id, uint64_t name)
{
	hprof_put_record_header(to, HPROF_LOAD_CLASS, 24);
	put_u32(to, serial);
	put_u64(to, id);
	put_u32(to, HPROF_EMPTY_TRACE);
	put_u64(to, name);
}

void hprof_put_frame(struct buffer *to, const struct hprof_frame *frame)
{
	hprof_put_record_header(to, HPROF_FRAME, 40);
	put_u64(to, frame->id);
	put_u64(to, frame->method_name);
	put_u64(to, frame->signature);
	put_u64(to, frame->source_file);
	put_u32(to, frame->class_serial);
	put_u32(to, (uint32_t)frame->line);
}

void hprof_put_trace(struct buffer *to, uint32_t serial, uint32_t thread_serial,
		     const uint64_t *frames, uint32_t frame_count)
{
	hprof_put_record_header(to, HPROF_TRACE, 12 + 8 * frame_count);
	put_u32(to, serial);
	put_u32(to, thread_serial);
	put_u32(to, frame_count);
	for (uint32_t i = 0; i < frame_count; i++)
		put_u64(to, frames[i]);
}

static struct buffer *begin_sub_record(struct hprof_segments *segments, enum hprof_sub_record tag)
{
	struct buffer *to = &segments->bytes;
	if (to->size == 0 || to->size - segments->open_at >= SEGMENT_SIZE) {
		segments->open_at = to->size;
		hprof_put_record_header(to, HPROF_SEGMENT, 0);
	}
	put_u8(to, tag);
	return to;
}

static void end_sub_record(struct hprof_segments *segments)
{
	hprof_end_record(&segments->bytes, segments->open_at);
}

void hprof_put_root(struct hprof_segments *segments, const struct hprof_root *root)
{
	struct buffer *to = begin_sub_record(segments, root->tag);
	put_u64(to, root->object);
	if (root->tag == HPROF_ROOT_JNI_GLOBAL) {
		put_u64(to, root->handle);
	} else if (root->tag == HPROF_ROOT_THREAD) {
		put_u32(to, root->thread_serial);
		put_u32(to, root->thread_serial + HPROF_EMPTY_TRACE);
	} else if (root->tag == HPROF_ROOT_JNI_LOCAL || root->tag == HPROF_ROOT_JAVA_FRAME) {
		put_u32(to, root->thread_serial);
		put_u32(to, (uint32_t)root->depth);
	}
	end_sub_record(segments);
}

static void put_fields(struct buffer *to, const struct hprof_field *fields, uint16_t count,
		       bool with_values)
{
	put_u16(to, count);
	for (uint16_t i = 0; i < count; i++) {
		put_u64(to, fields[i].name);
		put_u8(to, hprof_type_code(fields[i].type));
		if (with_values)
			put_value(to, fields[i].type, fields[i].value);
	}
}

void hprof_put_class(struct hprof_segments *segments, const struct hprof_class *class)
{
	struct buffer *to = begin_sub_record(segments, HPROF_CLASS);
	put_u64(to, class->id);
	put_u32(to, HPROF_EMPTY_TRACE);
	put_u64(to, class->super);
	put_u64(to, class->loader);
	put_u64(to, class->signers);
	put_u64(to, class->protection_domain);
	put_u64(to, 0); // reserved
	put_u64(to, 0); // reserved
	put_u32(to, class->instance_size);
	put_u16(to, 0); // constant pool entries
	put_fields(to, class->statics, class->static_count, true);
	put_fields(to, class->fields, class->field_count, false);
	end_sub_record(segments);
}

// Inlined for each type, so that the loop has no branch.
static inline __attribute__((always_inline)) uint8_t *
store_each(uint8_t *to, enum field_type type, size_t size, const uint8_t *from, size_t count)
{
	for (size_t i = 0; i < count; i++)
		to = hprof_store_value(to, type, load_unsigned(from + i * size, size));
	return to;
}

uint8_t *hprof_store_values(uint8_t *to, enum field_type type, const uint8_t *from, size_t count)
{
	switch (type) {
	case TYPE_BOOLEAN:
	case TYPE_BYTE:
		return mempcpy(to, from, count);
	case TYPE_CHAR:
	case TYPE_SHORT:
		return store_each(to, TYPE_SHORT, 2, from, count);
	case TYPE_INT:
		return store_each(to, TYPE_INT, 4, from, count);
	case TYPE_FLOAT:
		return store_each(to, TYPE_FLOAT, 4, from, count);
	case TYPE_DOUBLE:
		return store_each(to, TYPE_DOUBLE, 8, from, count);
	default:
		return store_each(to, TYPE_LONG, 8, from, count);
	}
}
