#include "hotspot/safepoint.h"

enum {
	NOT_SYNCHRONIZED = 0,
	SYNCHRONIZED = 2
};

// In the Itanium C++ ABI an object points two words into its class's vtable.
#define VTABLE_HEADER_SIZE (2 * WORD)

static const enum vm_entry harmless_operations[] = {
	VM_OPERATION_PRINT_THREADS,
	VM_OPERATION_FIND_DEADLOCKS,
};

// Past any cache, since this memory changes.
static struct error *read_live(const struct vm *vm, uint64_t address, size_t size, uint64_t *ret)
{
	*ret = 0;
	return memory_read(&vm->memory, address, ret, size);
}

static struct error *runs_harmless_operation(const struct vm *vm, bool *ret)
{
	const struct vm_answer *entries = vm->entries.of;
	uint64_t operation, vtable = 0;
	TRY(read_live(vm, entries[VM_OPERATION].value, WORD, &operation));
	if (operation)
		TRY(read_live(vm, operation, WORD, &vtable));
	*ret = false;
	for (size_t i = 0; i < COUNT_OF(harmless_operations); i++)
		*ret |= vtable == entries[harmless_operations[i]].value + VTABLE_HEADER_SIZE;
	return NULL;
}

struct error *vm_read_phase(const struct vm *vm, enum vm_phase *ret)
{
	const struct vm_answer *entries = vm->entries.of;
	uint64_t state, heap, collecting;
	TRY(read_live(vm, entries[VM_SAFEPOINT_STATE].value, sizeof(uint32_t), &state));
	*ret = state == NOT_SYNCHRONIZED ? PHASE_RUNNING : PHASE_PAUSED;
	if (state != SYNCHRONIZED)
		return NULL;
	bool harmless;
	TRY(read_live(vm, entries[VM_HEAP].value, WORD, &heap));
	TRY(read_live(vm, heap + entries[VM_GC_ACTIVE].value, 1, &collecting));
	TRY(runs_harmless_operation(vm, &harmless));
	if (harmless && !collecting)
		*ret = PHASE_STILL;
	return NULL;
}
