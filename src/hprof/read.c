#include "hprof/read.h"

#include <inttypes.h>

#define READ_CACHE_SIZE (512 * KIB)
#define MAGIC_PREFIX "JAVA PROFILE 1.0."

void hprof_fail(struct hprof_reader *reader, struct error *error)
{
	reader->error = error_first(reader->error, error);
}

static bool require(struct hprof_reader *reader, bool holds, const char *problem)
{
	if (!holds && !reader->error)
		reader->error = error_create(EXIT_FAILED, "take the dump again",
					     "the dump is %s at offset %" PRIu64, problem,
					     reader->at.offset);
	return !reader->error;
}

uint64_t hprof_number(struct hprof_reader *reader, uint64_t offset, unsigned size)
{
	if (!require(reader, offset + size <= reader->file_size, "truncated"))
		return 0;
	const uint8_t *bytes = cache_view(&reader->cache, offset, size);
	if (!bytes) {
		reader->error = cache_take_error(&reader->cache);
		return 0;
	}
	if (size == sizeof(uint64_t))
		return be64toh(load_u64(bytes));
	uint64_t number = 0;
	for (unsigned i = 0; i < size; i++)
		number = number << 8 | bytes[i];
	return number;
}

static uint64_t take(struct hprof_reader *reader, uint64_t *at, unsigned size)
{
	*at += size;
	return hprof_number(reader, *at - size, size);
}

static enum field_type take_type(struct hprof_reader *reader, uint64_t *at)
{
	uint64_t code = take(reader, at, 1);
	for (enum field_type type = 0; type < TYPE_COUNT; type++)
		if (hprof_type_code(type) == code)
			return type;
	require(reader, false, "corrupt");
	return TYPE_BYTE;
}

void hprof_reader_init(struct hprof_reader *reader, const struct memory *file, uint64_t size)
{
	*reader = (struct hprof_reader){ .file_size = size };
	reader->error = cache_init(&reader->cache, file, READ_CACHE_SIZE);
	for (uint64_t i = 0; i < strlen(MAGIC_PREFIX); i++)
		require(reader, hprof_number(reader, i, 1) == (uint8_t)MAGIC_PREFIX[i],
			"not HPROF");
	uint64_t id_size = hprof_number(reader, sizeof(HPROF_MAGIC), 4);
	reader->id_size =
		require(reader, id_size == 4 || id_size == 8, "corrupt") ? (unsigned)id_size : 8;
	reader->at.offset = sizeof(HPROF_MAGIC) + 4 + 8;
}

struct error *hprof_reader_finish(struct hprof_reader *reader)
{
	cache_deinit(&reader->cache);
	return reader->error;
}

uint64_t hprof_class_fields(struct hprof_reader *reader, const struct hprof_item *class,
			    void (*visit)(void *context, const struct hprof_declared_field *field),
			    void *context)
{
	uint64_t at = class->body;
	for (uint64_t constants = take(reader, &at, 2); constants > 0; constants--) {
		at += 2;
		enum field_type type = take_type(reader, &at);
		at += hprof_value_size(reader, type);
	}
	for (int table = 0; table < 2; table++) {
		for (uint64_t left = take(reader, &at, 2); left > 0 && !reader->error; left--) {
			struct hprof_declared_field field = { take(reader, &at, reader->id_size) };
			field.type = take_type(reader, &at);
			if (table == 0) {
				field.value_offset = at;
				at += hprof_value_size(reader, field.type);
			}
			if (visit && !reader->error)
				visit(context, &field);
		}
	}
	return at;
}

static uint64_t root_data_size(struct hprof_reader *reader, uint8_t tag)
{
	switch (tag) {
	case HPROF_ROOT_JNI_GLOBAL:
		return reader->id_size;
	case HPROF_ROOT_JNI_LOCAL:
	case HPROF_ROOT_JAVA_FRAME:
	case HPROF_ROOT_THREAD:
		return 8;
	case HPROF_ROOT_NATIVE_STACK:
	case HPROF_ROOT_THREAD_BLOCK:
		return 4;
	default:
		require(reader,
			tag == HPROF_ROOT_STICKY_CLASS || tag == HPROF_ROOT_MONITOR ||
				tag == HPROF_ROOT_UNKNOWN,
			"corrupt");
		return 0;
	}
}

static void read_sub_record(struct hprof_reader *reader, uint64_t at, struct hprof_item *item)
{
	unsigned id_size = reader->id_size;
	uint64_t size = 0;
	item->id = take(reader, &at, id_size);
	if (item->tag < HPROF_CLASS || item->tag > HPROF_PRIMITIVE_ARRAY) {
		size = root_data_size(reader, item->tag);
	} else if (item->tag == HPROF_CLASS || item->tag == HPROF_INSTANCE) {
		at += 4; // the trace
		item->class_id = take(reader, &at, id_size);
		if (item->tag == HPROF_INSTANCE)
			size = take(reader, &at, 4);
		else
			at += 5 * id_size + 4; // loader, signers, domain, two unused, instance size
	} else {
		at += 4;
		item->length = (uint32_t)take(reader, &at, 4);
		if (item->tag == HPROF_OBJECT_ARRAY)
			item->class_id = take(reader, &at, id_size);
		else
			item->type = take_type(reader, &at);
		size = (uint64_t)item->length * hprof_value_size(reader, item->type);
	}
	item->body = at;
	item->end =
		item->tag == HPROF_CLASS ? hprof_class_fields(reader, item, NULL, NULL) : at + size;
	require(reader, item->end <= reader->at.segment_end, "corrupt");
}

static void read_record(struct hprof_reader *reader, uint64_t at, struct hprof_item *item)
{
	at += 4; // the time
	uint64_t length = take(reader, &at, 4);
	item->body = at;
	item->end = at + length;
	require(reader, item->end <= reader->file_size, "truncated");
	if (item->tag == HPROF_SEGMENT || item->tag == HPROF_HEAP_DUMP) {
		reader->at.segment_end = item->end;
		item->end = at;
	} else if (item->tag == HPROF_STRING &&
		   require(reader, length >= reader->id_size, "corrupt")) {
		item->id = take(reader, &item->body, reader->id_size);
	}
}

bool hprof_next(struct hprof_reader *reader, struct hprof_item *ret)
{
	uint64_t at = reader->at.offset;
	if (reader->error || at == reader->file_size)
		return false;
	*ret = (struct hprof_item){ .in_segment = at < reader->at.segment_end };
	ret->tag = (uint8_t)take(reader, &at, 1);
	if (ret->in_segment)
		read_sub_record(reader, at, ret);
	else
		read_record(reader, at, ret);
	reader->at.offset = ret->end;
	return !reader->error;
}
