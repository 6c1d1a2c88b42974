#include "hotspot/vm/extent.h"

#include "hotspot/classes/classes.h"
#include "hotspot/gc/spaces.h"

#define CACHE_SIZE (256 * KIB) // we may have little memory, and each class is met once

static uint64_t measure_heap(struct reader *reader, const struct vm *vm)
{
	struct spaces spaces;
	uint64_t used = 0;
	spaces_read(reader, &vm->heap, &spaces);
	VECTOR_FOR_EACH (range, &spaces.used)
		used += range->end - range->start;
	spaces_deinit(&spaces);
	if (!reader->error)
		return used;
	return min_u64(vm->heap.capacity,
		       vm->process ? process_resident_size(vm->process) : UINT64_MAX);
}

// Unloading may cut the walk short.
static uint64_t count_classes(struct reader *reader)
{
	struct list_guard loaders = { 0 }, classes = { 0 };
	for (uint64_t data = read_static(reader, VM_LOADERS);
	     reader_step(reader, &loaders, data, MAX_CLASSES, "list of loaders");
	     data = read_field(reader, data, VM_LOADER_NEXT))
		for (uint64_t klass = read_field(reader, data, VM_LOADER_CLASSES);
		     reader_step(reader, &classes, klass, MAX_CLASSES, "list of classes");)
			klass = read_field(reader, klass, VM_KLASS_NEXT);
	return classes.steps;
}

struct vm_extent vm_measure(const struct vm *vm)
{
	struct vm_extent extent = { .has_moves = vm->collector->read_moves };
	struct reader reader;
	reader_init_sized(&reader, &vm->memory, &vm->entries, NULL, CACHE_SIZE);
	extent.heap_used = measure_heap(&reader, vm);
	error_discard(reader_finish(&reader));
	reader_init_sized(&reader, &vm->memory, &vm->entries, NULL, CACHE_SIZE);
	extent.classes = count_classes(&reader);
	error_discard(reader_finish(&reader));
	return extent;
}
