#include "hotspot/vm/safepoint.h"

#include "hotspot/vm/perf_data.h"

enum {
	NOT_SYNCHRONIZED = 0,
	SYNCHRONIZED = 2
};
enum {
	TIME_TO_REACH,
	TIME_INSIDE
};

// In the Itanium C++ ABI an object points two words into its class's vtable.
#define VTABLE_HEADER_SIZE (2 * WORD)

static const enum vm_entry harmless_operations[] = {
	VM_OPERATION_PRINT_THREADS,
	VM_OPERATION_FIND_DEADLOCKS,
	VM_OPERATION_LOADER_STATS,
	VM_OPERATION_OOM_HOOK,
};

// Past any cache, since this memory changes.
static struct error *read_live(const struct vm *vm, uint64_t address, size_t size, uint64_t *ret)
{
	*ret = 0;
	return address ? memory_read(&vm->memory, address, ret, size) : NULL;
}

static struct error *read_variable(const struct vm *vm, enum vm_entry entry, size_t size,
				   uint64_t *ret)
{
	return read_live(vm, vm->entries.of[entry].value, size, ret);
}

static bool has_symbols(const struct vm *vm)
{
	const struct vm_answer *entries = vm->entries.of;
	return entries[VM_SAFEPOINT_STATE].present && entries[VM_OPERATION].present &&
	       entries[VM_OPERATION_PRINT_THREADS].present;
}

bool phase_operation_is(const struct vm *vm, uint64_t operation, enum vm_entry vtable)
{
	uint64_t found;
	return vm->entries.of[vtable].present &&
	       memory_peek(&vm->memory, operation, &found, WORD) &&
	       found == vm->entries.of[vtable].value + VTABLE_HEADER_SIZE;
}

static struct error *read_collecting(const struct vm *vm, uint64_t *ret)
{
	uint64_t heap;
	TRY(read_variable(vm, VM_HEAP, WORD, &heap));
	return read_live(vm, heap + vm->entries.of[VM_GC_ACTIVE].value, 1, ret);
}

struct phase_probe phase_probe_start(const struct vm *vm)
{
	static const char *const names[] = { "sun.rt.safepointSyncTime", "sun.rt.safepointTime" };
	struct phase_probe probe = { .vm = vm };
	struct buffer data = { 0 };
	uint64_t start = perf_data_read_memory(&vm->memory, &vm->entries, &data);
	for (size_t i = 0; start && i < COUNT_OF(names); i++) {
		size_t offset = perf_data_find(&data, names[i]);
		probe.counters[i] = offset ? start + offset : 0;
		error_discard(read_live(vm, probe.counters[i], WORD, &probe.before[i]));
	}
	buffer_deinit(&data);
	return probe;
}

bool phase_can_be_seen(const struct vm *vm)
{
	struct phase_probe probe = phase_probe_start(vm);
	return has_symbols(vm) || (probe.counters[TIME_TO_REACH] && probe.counters[TIME_INSIDE]);
}

static struct error *read_by_counters(struct phase_probe *probe, bool waking, enum vm_phase *ret)
{
	uint64_t now[2];
	for (size_t i = 0; i < COUNT_OF(now); i++)
		TRY(read_live(probe->vm, probe->counters[i], WORD, &now[i]));
	if (now[TIME_INSIDE] != probe->before[TIME_INSIDE])
		memcpy(probe->before, now, sizeof(now));
	if (now[TIME_TO_REACH] == probe->before[TIME_TO_REACH])
		*ret = PHASE_RUNNING;
	else
		*ret = waking ? PHASE_STOPPING : PHASE_STILL;
	return NULL;
}

static struct error *read_by_symbols(const struct vm *vm, enum vm_phase *ret)
{
	uint64_t state, operation;
	TRY(read_variable(vm, VM_SAFEPOINT_STATE, sizeof(uint32_t), &state));
	*ret = state == NOT_SYNCHRONIZED ? PHASE_RUNNING : PHASE_STOPPING;
	if (state != SYNCHRONIZED)
		return NULL;
	TRY(read_variable(vm, VM_OPERATION, WORD, &operation));
	// JDK 8 makes its first system call only once the operations are done.
	*ret = operation ? PHASE_UNSETTLED : PHASE_STILL;
	for (size_t i = 0; i < COUNT_OF(harmless_operations); i++)
		if (phase_operation_is(vm, operation, harmless_operations[i]))
			*ret = PHASE_STILL;
	return NULL;
}

struct error *phase_read(struct phase_probe *probe, bool waking, enum vm_phase *ret)
{
	uint64_t collecting;
	TRY(has_symbols(probe->vm) ? read_by_symbols(probe->vm, ret)
				   : read_by_counters(probe, waking, ret));
	TRY(read_collecting(probe->vm, &collecting));
	if (collecting)
		*ret = PHASE_UNSETTLED;
	return NULL;
}

void phase_expect_end(struct phase_probe *probe)
{
	probe->expects_end = probe->counters[TIME_INSIDE] &&
			     memory_peek(&probe->vm->memory, probe->counters[TIME_INSIDE],
					 &probe->before[TIME_INSIDE], WORD);
}

bool phase_has_ended(struct phase_probe *probe)
{
	uint64_t time;
	if (probe->expects_end)
		return !memory_peek(&probe->vm->memory, probe->counters[TIME_INSIDE], &time,
				    WORD) ||
		       time != probe->before[TIME_INSIDE];
	enum vm_phase phase = PHASE_STILL;
	struct error *error = phase_read(probe, false, &phase);
	bool has_ended = error || phase != PHASE_STILL;
	error_discard(error);
	return has_ended;
}

struct error *phase_is_torn(const struct vm *vm, bool *ret)
{
	uint64_t collecting, operation;
	TRY(read_collecting(vm, &collecting));
	TRY(read_variable(vm, VM_OPERATION, WORD, &operation));
	*ret = collecting || phase_operation_is(vm, operation, VM_OPERATION_REDEFINE);
	return NULL;
}

bool phase_shows_loader_stats(const struct vm *vm)
{
	return has_symbols(vm) && vm->entries.of[VM_OPERATION_LOADER_STATS].present;
}
