// A growable run of bytes. It remembers a failed allocation, so a writer checks once, at the end.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct buffer {
	uint8_t *bytes;
	size_t size, capacity;
	bool failed;
};

bool buffer_grow(struct buffer *buffer, size_t extra);

// Adds `size` unset bytes and returns them, or NULL when memory is short.
static inline uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
	if (buffer->capacity - buffer->size <= size && !buffer_grow(buffer, size))
		return NULL;
	buffer->size += size;
	return buffer->bytes + buffer->size - size;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size);

// Appends `from` and frees it. Its failure passes on too.
void buffer_move(struct buffer *buffer, struct buffer *from);

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

// The contents with a NUL after them; valid until the next change.
const char *buffer_text(struct buffer *buffer);
MUST_CHECK struct error *buffer_check(const struct buffer *buffer);
void buffer_deinit(struct buffer *buffer);

// Takes a long text part by part.
struct text_sink {
	struct error *(*write)(void *context, const struct buffer *part);
	void *context;
};
