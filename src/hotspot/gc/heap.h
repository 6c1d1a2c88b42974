// Where the Java heap is, and how it spells references and object headers.
#pragma once

#include "hotspot/gc/collector.h"

#define MAX_HEAP_SIZE (16384 * GIB)

// The low bits of a mark word.
enum {
	MARK_LOCK_BITS = 3,
	MARK_HAS_MONITOR = 2
};

struct heap {
	const struct collector *collector;
	uint64_t start, size;
	uint64_t capacity;    // its size, but under ZGC, which spreads over far more addresses
	uint64_t offset_bits; // under ZGC, those of an address that do not tell the view
	unsigned alignment_shift;
	unsigned reference_size; // 4 with compressed oops
	uint64_t oop_base;
	unsigned oop_shift;
	unsigned klass_offset, klass_size;
	unsigned klass_bit_offset; // with compact headers, the class is in the top of the mark word
	bool monitors_take_headers; // then such a class is found by the monitor's address
	uint64_t klass_base;
	unsigned klass_shift;
	unsigned length_offset; // in an array; also the size of the header that all objects have
	uint64_t archive_start, archive_end; // of the class data archive's metadata
};

void heap_describe(struct reader *reader, const struct collector *collector, struct heap *ret);

static inline bool heap_holds(const struct heap *heap, uint64_t address)
{
	return address - heap->start < heap->size &&
	       !(address & (((uint64_t)1 << heap->alignment_shift) - 1));
}

static inline uint64_t heap_decode_narrow(const struct heap *heap, uint32_t narrow)
{
	return narrow ? heap->oop_base + ((uint64_t)narrow << heap->oop_shift) : 0;
}

// `slot` is a field or an element. The result is still to be resolved.
static inline uint64_t heap_load_reference(const struct heap *heap, const uint8_t *slot)
{
	return heap->reference_size == 4 ? heap_decode_narrow(heap, load_u32(slot))
					 : load_u64(slot);
}

static inline void heap_store_reference(const struct heap *heap, uint8_t *slot, uint64_t address)
{
	uint32_t narrow = address ? (uint32_t)((address - heap->oop_base) >> heap->oop_shift) : 0;
	if (heap->reference_size == 4)
		memcpy(slot, &narrow, sizeof(narrow));
	else
		memcpy(slot, &address, sizeof(address));
}

// What class_by_klass takes: the class's address, or the mark word if a monitor has that.
static inline uint64_t heap_load_klass(const struct heap *heap, const uint8_t *object)
{
	if (__builtin_expect(heap->monitors_take_headers, false) &&
	    (*object & MARK_LOCK_BITS) == MARK_HAS_MONITOR)
		return load_u64(object);
	const uint8_t *slot = object + heap->klass_offset;
	if (heap->klass_size == 8)
		return load_u64(slot);
	return heap->klass_base +
	       ((uint64_t)(load_u32(slot) >> heap->klass_bit_offset) << heap->klass_shift);
}

static inline uint64_t heap_read_reference(struct reader *reader, const struct heap *heap,
					   uint64_t address)
{
	const uint8_t *slot = read_bytes(reader, address, heap->reference_size);
	return slot ? reader_resolve(reader, heap_load_reference(heap, slot), NO_COLOUR) : 0;
}
