// The roots of an interpreted frame.
#include "hotspot/stacks/walk.h"

// Deep recursions and pools of like threads stop at the same few instructions.
static const struct slot_map *find_slot_map(struct walk *walk, const struct method *method,
					    uint32_t bci)
{
	uint32_t index;
	if (index_map_get(&walk->slot_map_by_bytecode, method->code + bci, &index))
		return &walk->slot_maps.items[index];
	index = (uint32_t)walk->slot_maps.count;
	if (!VECTOR_RESERVE(&walk->slot_maps, walk->slot_maps.count + 1)) {
		reader_fail(walk->reader, error_out_of_memory());
		return NULL;
	}
	struct slot_map *map = &walk->slot_maps.items[index];
	if (!method_find_references(walk->reader, &walk->classes->names, method, bci, map))
		return NULL;
	walk->slot_maps.count++;
	reader_fail(walk->reader,
		    index_map_put(&walk->slot_map_by_bytecode, method->code + bci, index));
	return map;
}

static void report_slot(struct walk *walk, uint64_t slot)
{
	walk_report_local(walk, walk_read_slot(walk, slot), walk->thread.depth);
}

static void report_slots(struct walk *walk, const struct interpreter_state *state,
			 const struct slot_map *map)
{
	for (uint32_t i = 0; i < map->local_count; i++)
		if (map->is_reference[i])
			report_slot(walk, state->first_local - i * WORD);
	// A callee reuses its arguments' slots, and a throw empties the stack early.
	uint32_t depth = map->stack_depth - (walk->thread.owns_arguments ? 0 : map->argument_count);
	for (uint32_t i = 0; i < depth; i++) {
		uint64_t slot = state->monitors - (i + 1ULL) * WORD;
		if (map->is_reference[map->local_count + i] && slot >= state->stack_top)
			report_slot(walk, slot);
	}
}

static void report_locks(struct walk *walk, const struct interpreter_state *state)
{
	struct reader *reader = walk->reader;
	uint64_t size = max_u64(vm_value(reader, VM_LOCK_SIZE), WORD);
	for (uint64_t lock = state->monitors; lock < state->monitors_end && !reader->error;
	     lock += size)
		walk_report_lock(walk,
				 walk_read_slot(walk, lock + vm_value(reader, VM_LOCK_OBJECT)));
}

// Which slot it is differs between versions. The other has zero, or the address of some code.
static void report_native_result(struct walk *walk, const struct interpreter_state *state)
{
	for (uint64_t i = 0; i < NATIVE_RESULT_SLOTS; i++) {
		uint64_t slot = state->native_results + i * WORD;
		if (!code_is_interpreter(&walk->code, read_pointer(walk->reader, slot)))
			report_slot(walk, slot);
	}
}

struct frame walk_interpreted_frame(struct walk *walk, const struct frame *frame)
{
	struct reader *reader = walk->reader;
	struct interpreter_state state = arch_interpreter_state(reader, frame);
	struct method method = walk_read_method(walk, state.method);
	uint64_t bci = method.is_native ? 0 : state.bytecode - method.code;
	bool sound = (method.is_native || bci < method.code_size) && frame->sp <= state.monitors &&
		     state.monitors <= state.monitors_end && frame->fp < walk->thread.stack_end;
	if (reader_expect(reader, sound, "interpreted frame")) {
		walk_report_frame(walk, &method, (int32_t)bci);
		const struct slot_map *map = find_slot_map(walk, &method, (uint32_t)bci);
		if (map)
			report_slots(walk, &state, map);
		report_locks(walk, &state);
		if (method.is_native)
			report_native_result(walk, &state);
	}
	walk->thread.owns_arguments = false;
	return arch_interpreted_caller(reader, frame,
				       &walk->saved_registers[vm_cpu(walk->reader)->frame_pointer]);
}
