// The global references of JNI and of the VM itself.
#include "hotspot/roots/storages.h"
#include "hotspot/stacks/walk.h"

#define BASIC_TYPE_COUNT 15

static void report_jni_global(void *context, uint64_t object, uint64_t slot)
{
	struct walk *walk = context;
	reader_fail(walk->reader,
		    walk->visitor->jni_global(walk->context, (struct oop){ object }, slot));
}

static void visit_storages(struct walk *walk)
{
	u64_vector storages = { 0 };
	storages_find_strong(walk->reader, &walk->vm->libjvm, &storages);
	VECTOR_FOR_EACH (storage, &storages)
		storage_visit(walk->reader, *storage, walk_internal_slots(walk));
	VECTOR_FREE(&storages);
}

// Without .symtab we cannot name the variables, so each word of libjvm's data has to be verified.
static void search_variables(struct walk *walk)
{
	const struct library *libjvm = &walk->vm->libjvm;
	// JDK 8's marker for deleted handles is no object of the program, and its dumper hides it.
	// As the first object, it may also have the address that other variables hold for the heap.
	uint64_t marker = read_static(walk->reader, VM_JNI_DELETED);
	walk->thread.unverified = true;
	for (uint64_t slot = libjvm->data_start; slot < libjvm->data_end && !walk->reader->error;
	     slot += WORD) {
		uint64_t word = read_pointer(walk->reader, slot);
		if (heap_holds(&walk->vm->heap, word) && word != marker)
			walk_report_internal(walk, word);
	}
	walk->thread.unverified = false;
}

static void visit_variables(struct walk *walk)
{
	struct reader *reader = walk->reader;
	slots_visit(reader, vm_value(reader, VM_PRIMITIVE_MIRRORS), BASIC_TYPE_COUNT,
		    walk_internal_slots(walk));
	for (enum vm_entry variable = VM_FIRST_STATIC_ROOT; variable <= VM_LAST_STATIC_ROOT;
	     variable++)
		walk_report_internal(walk, read_static(reader, variable));
	if (!vm_has(reader, VM_FIRST_STATIC_ROOT))
		search_variables(walk);
}

void walk_globals(struct walk *walk)
{
	struct reader *reader = walk->reader;
	struct slot_visitor jni = { report_jni_global, walk };
	if (vm_layout(reader)->jni_globals_in_storage)
		storage_visit(reader, read_static(reader, VM_JNI_GLOBALS), jni);
	else
		jni_blocks_visit(reader, &walk->vm->heap, read_static(reader, VM_JNI_GLOBALS), jni);
	if (vm_layout(reader)->vm_globals_in_storage)
		visit_storages(walk);
	else
		visit_variables(walk);
}
