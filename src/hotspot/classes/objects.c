#include "hotspot/classes/objects.h"

#include <inttypes.h>

struct error *object_reject(uint64_t address)
{
	return error_misread("the heap is inconsistent: a reference leads to 0x%" PRIx64
			     ", where there is no object",
			     address);
}

bool varying_sizes_find(const struct class_table *classes, struct varying_sizes *ret)
{
	const struct java_class *chunk = class_by_name(classes, STACK_CHUNK_CLASS);
	const struct field *stack = class_find_field(classes, chunk, "size"),
			   *mirror = class_find_field(
				   classes, class_by_name(classes, "java/lang/Class"), "oop_size");
	*ret = (struct varying_sizes){ .chunk_class = chunk,
				       .mirror_words = mirror ? mirror->offset : 0,
				       .stack_words = stack ? stack->offset : 0 };
	return mirror && (stack || !chunk);
}

uint64_t object_varying_size(struct reader *reader, const struct heap *heap,
			     const struct varying_sizes *varying, uint64_t address)
{
	const uint8_t *header = read_bytes(reader, address, heap->length_offset);
	const struct java_class *chunk = varying->chunk_class;
	if (!header || !chunk || heap_load_klass(heap, header) != chunk->klass)
		return read_unsigned(reader, address + varying->mirror_words, 4) * WORD;
	// The stack is followed by a bit for each place that could hold a reference.
	uint64_t stack = read_unsigned(reader, address + varying->stack_words, 4) * WORD;
	return chunk->size + stack + divide_up(stack / heap->reference_size, 64) * WORD;
}
