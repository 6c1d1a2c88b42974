#include "leaks/jfr.h"

#include "base/clock.h"
#include "base/numbers.h"

#define HEADER_SIZE 68
#define SIZE_BYTES 4
enum {
	EVENT_METADATA = 0,
	EVENT_CONSTANTS = 1
};
enum {
	STRING_NULL = 0,
	STRING_UTF_8 = 3
};
enum {
	FLAG_PACKED_NUMBERS = 1,
	FLAG_FINAL_CHUNK = 2
};

// Seven bits to a byte, the lowest first; a ninth byte has eight.
void jfr_put_number(struct buffer *to, uint64_t number)
{
	uint8_t bytes[9];
	size_t count = 0;
	for (; number >= 0x80 && count < 8; number >>= 7)
		bytes[count++] = (uint8_t)(number | 0x80);
	bytes[count++] = (uint8_t)number;
	buffer_append(to, bytes, count);
}

void jfr_put_string(struct buffer *to, const char *text)
{
	jfr_put_number(to, text ? STRING_UTF_8 : STRING_NULL);
	if (!text)
		return;
	jfr_put_number(to, strlen(text));
	buffer_append(to, text, strlen(text));
}

struct buffer *jfr_constant(struct jfr *jfr, enum jfr_type type, uint64_t key)
{
	struct jfr_pool *pool = &jfr->pools[type - JFR_OLD_OBJECT_SAMPLE];
	pool->count++;
	jfr_put_number(&pool->bytes, key);
	return &pool->bytes;
}

void jfr_put_event(struct buffer *to, uint64_t type, struct buffer *fields)
{
	// The size counts itself, so it is padded to a fixed length. Types take one byte.
	uint64_t size = SIZE_BYTES + 1 + fields->size;
	to->failed |= size >> 7 * SIZE_BYTES != 0;
	for (int i = 0; i < SIZE_BYTES; i++)
		buffer_append(to,
			      &(uint8_t){ (uint8_t)((size >> 7 * i & 0x7f) |
						    (i + 1 < SIZE_BYTES ? 0x80 : 0)) },
			      1);
	jfr_put_number(to, type);
	buffer_move(to, fields);
}

static void put_constants(struct jfr *jfr, struct buffer *to)
{
	struct buffer fields = { 0 };
	// Its time and duration, the distance to an earlier such event, and its purpose.
	buffer_append(&fields, (uint8_t[4]){ 0 }, 4);
	uint64_t used = 0;
	for (size_t i = 0; i < COUNT_OF(jfr->pools); i++)
		used += jfr->pools[i].count > 0;
	jfr_put_number(&fields, used);
	for (size_t i = 0; i < COUNT_OF(jfr->pools); i++) {
		if (!jfr->pools[i].count) // readers refuse an empty pool
			continue;
		jfr_put_number(&fields, JFR_OLD_OBJECT_SAMPLE + i);
		jfr_put_number(&fields, jfr->pools[i].count);
		buffer_move(&fields, &jfr->pools[i].bytes);
	}
	jfr_put_event(to, EVENT_CONSTANTS, &fields);
}

void jfr_finish(struct jfr *jfr, uint64_t start, uint64_t duration, struct buffer *to)
{
	struct buffer *body = &jfr->events, metadata = { 0 };
	uint64_t constants_at = HEADER_SIZE + body->size;
	put_constants(jfr, body);
	uint64_t metadata_at = HEADER_SIZE + body->size;
	buffer_append(&metadata, (uint8_t[]){ 0, 0, 1 }, 3); // its time, duration and version
	jfr_put_metadata(&metadata);
	jfr_put_event(body, EVENT_METADATA, &metadata);

	uint8_t header[HEADER_SIZE] = { 'F', 'L', 'R', 0, 0, 2, 0, 1 }, *at = header + 8;
	const uint64_t numbers[] = {
		HEADER_SIZE + body->size, constants_at, metadata_at, start, duration, 0, SECOND
	};
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		at = store_be64(at, numbers[i]);
	store_be32(at, FLAG_PACKED_NUMBERS | FLAG_FINAL_CHUNK);
	buffer_append(to, header, sizeof(header));
	buffer_move(to, body);
}
