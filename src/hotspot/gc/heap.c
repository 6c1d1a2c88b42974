#include "hotspot/gc/heap.h"

#define MAX_POINTER_SHIFT 16

void heap_describe(struct reader *reader, const struct collector *collector, struct heap *ret)
{
	uint64_t reserved = read_static(reader, VM_HEAP) + vm_value(reader, VM_HEAP_RESERVED);
	// 256, the largest alignment, does not fit the byte that we read of a flag.
	uint64_t alignment = read_unsigned(reader, vm_value(reader, VM_OBJECT_ALIGNMENT), 2);
	*ret = (struct heap){
		.collector = collector,
		.start = read_field(reader, reserved, VM_REGION_START),
		.size = read_field(reader, reserved, VM_REGION_WORDS) * WORD,
		.alignment_shift = alignment ? (unsigned)__builtin_ctzll(alignment) : 0,
		.reference_size = read_static(reader, VM_NARROW_OOPS) ? 4 : 8,
		.oop_base = read_static(reader, VM_NARROW_OOP_BASE),
		.oop_shift = (unsigned)read_static(reader, VM_NARROW_OOP_SHIFT),
		.klass_offset = (unsigned)vm_value(reader, VM_OBJECT_KLASS),
		.klass_size =
			!vm_has(reader, VM_NARROW_KLASSES) || read_static(reader, VM_NARROW_KLASSES)
				? 4
				: 8,
		.klass_base = read_static(reader, VM_NARROW_KLASS_BASE),
		.klass_shift = (unsigned)read_static(reader, VM_NARROW_KLASS_SHIFT),
		.archive_start = read_static(reader, VM_ARCHIVE_START),
		.archive_end = read_static(reader, VM_ARCHIVE_END),
	};
	ret->capacity = ret->size;
	if (collector->read_bounds)
		collector->read_bounds(reader, ret);
	if (ret->klass_size == WORD) // JDK 25 leaves it at -1 then
		ret->klass_shift = 0;
	bool usual_header = ret->klass_offset == WORD;
	if (read_static(reader, VM_COMPACT_HEADERS)) {
		ret->klass_offset = sizeof(uint32_t);
		ret->klass_bit_offset = (unsigned)vm_value(reader, VM_COMPACT_KLASS_SHIFT) - 32;
	}
	ret->length_offset = ret->klass_offset + ret->klass_size;
	reader_expect(reader,
		      ret->start && ret->start % (4 * KIB) == 0 && ret->start < INT64_MAX &&
			      ret->size && ret->size <= MAX_HEAP_SIZE && alignment >= WORD &&
			      alignment <= 256 && ret->oop_shift <= MAX_POINTER_SHIFT &&
			      ret->klass_shift <= MAX_POINTER_SHIFT && usual_header &&
			      ret->klass_bit_offset < 32,
		      "heap layout");
}
