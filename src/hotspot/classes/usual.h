// A short way for the great majority of objects: those that lie wholly in loaded bytes, and whose
// class a thread has met lately and found to need no special care.
#pragma once

#include "hotspot/classes/classes.h"

#define USUAL_BITS 8

struct usual_class {
	uint64_t klass;
	const struct java_class *class;
	uint32_t index;
	uint32_t size, length_mask, element_shift;
};

// Zero it to start.
struct usual_classes {
	struct usual_class items[1 << USUAL_BITS];
};

// Loaded bytes of the heap.
struct usual_view {
	uint64_t start, size;
	const uint8_t *bytes;
};

static inline size_t usual_place(uint64_t klass)
{
	return klass * 0x9e3779b97f4a7c15ULL >> (64 - USUAL_BITS);
}

static inline void usual_add(struct usual_classes *usual, const struct class_table *classes,
			     const struct java_class *class)
{
	usual->items[usual_place(class->klass)] =
		(struct usual_class){ .klass = class->klass,
				      .class = class,
				      .index = class_index(classes, class),
				      .size = class->size,
				      .length_mask = class->kind == KIND_ARRAY ? UINT32_MAX : 0,
				      .element_shift = class->element_shift };
}

// `start` is in the heap. It is valid until the cache loads anything.
static inline struct usual_view usual_view_at(const struct heap *heap, const struct cache *cache,
					      uint64_t start)
{
	size_t size;
	const uint8_t *bytes = cache_glimpse(cache, start, &size);
	return (struct usual_view){ start, min_u64(size, heap->start + heap->size - start), bytes };
}

// NULL unless the object at `offset` of the view is a usual one.
static inline const struct usual_class *usual_read(const struct usual_classes *usual,
						   const struct heap *heap, struct usual_view view,
						   uint64_t offset, uint64_t *ret_size)
{
	if (offset + heap->length_offset + sizeof(uint32_t) > view.size)
		return NULL;
	uint64_t klass = heap_load_klass(heap, view.bytes + offset);
	const struct usual_class *found = &usual->items[usual_place(klass)];
	uint64_t length = load_u32(view.bytes + offset + heap->length_offset) & found->length_mask;
	*ret_size = found->size + (length << found->element_shift);
	return found->klass == klass && found->class && offset + *ret_size <= view.size ? found
											: NULL;
}
