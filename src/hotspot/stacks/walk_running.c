// The roots of a thread that was stopped outside a safepoint. Its innermost frame has no oop map,
// so every word there that looks like a reference is reported, as unverified. The callers are at
// calls, and can be walked as usual once we have found the first of them.
#include "hotspot/stacks/walk.h"

#define MAX_SEARCHED_WORDS 4096

struct guess {
	struct frame frame;
	uint64_t saved_fp;
	uint64_t running_method; // of the innermost frame, or 0
	uint64_t end;		 // of the stack that the guessed frame covers
};

static void walk_from(struct walk *walk, void *context)
{
	struct guess *guess = context;
	if (guess->running_method) {
		struct method method = walk_read_method(walk, guess->running_method);
		walk_report_frame(walk, &method, BCI_UNKNOWN);
	}
	memset(walk->saved_registers, 0, sizeof(walk->saved_registers));
	walk->saved_registers[vm_cpu(walk->reader)->frame_pointer] = guess->saved_fp;
	walk->thread.owns_arguments = false;
	guess->end = walk_frames(walk, guess->frame);
}

// Right unless the thread is in the few instructions that build or remove its frame.
static void unwind_innermost(struct walk *walk, void *context)
{
	struct guess *guess = context;
	struct reader *reader = walk->reader;
	struct frame top = guess->frame;
	struct blob blob;
	if (code_is_interpreter(&walk->code, top.pc)) {
		guess->running_method = arch_interpreter_state(reader, &top).method;
		guess->frame = arch_interpreted_caller(reader, &top, &guess->saved_fp);
	} else if (reader_expect(reader,
				 code_find_blob(reader, &walk->code, top.pc, &blob) &&
					 blob.kind == BLOB_COMPILED_METHOD,
				 "frame")) {
		guess->running_method = code_read_nmethod(reader, &blob).method;
		guess->frame =
			arch_compiled_caller(reader, &top, blob.frame_size, &guess->saved_fp);
	}
	if (reader_expect(reader, guess->frame.sp > top.sp, "frame"))
		walk_from(walk, guess);
}

// A guess counts only if the walk from it ends at the thread's first call into Java.
static bool find_first_caller(struct walk *walk, const struct thread_registers *registers,
			      struct guess *ret)
{
	*ret = (struct guess){ .frame = { .pc = registers->pc,
					  .sp = registers->sp,
					  .fp = registers->fp,
					  .base = registers->sp } };
	if (walk_rehearse(walk, unwind_innermost, ret))
		return true;
	uint64_t end = min_u64(walk->thread.stack_end, registers->sp + MAX_SEARCHED_WORDS * WORD);
	for (uint64_t sp = registers->sp + WORD; sp < end && !walk->reader->error; sp += WORD) {
		struct frame empty = { .base = sp };
		*ret = (struct guess){ 0 };
		ret->frame = arch_compiled_caller(walk->reader, &empty, 0, &ret->saved_fp);
		if (walk_rehearse(walk, walk_from, ret))
			return true;
		ret->frame.fp = registers->fp; // a leaf need not have saved it
		if (walk_rehearse(walk, walk_from, ret))
			return true;
	}
	return false;
}

static void report_word(struct walk *walk, struct index_map *seen, uint64_t word, int32_t depth)
{
	const struct heap *heap = &walk->vm->heap;
	const uint64_t readings[] = { word, heap_decode_narrow(heap, (uint32_t)word),
				      heap_decode_narrow(heap, (uint32_t)(word >> 32)) };
	for (size_t i = 0; i < (heap->reference_size == WORD ? 1 : COUNT_OF(readings)); i++) {
		uint64_t object = walk_resolve_newest(walk, readings[i]);
		if (!heap_holds(heap, object) || index_map_has(seen, object))
			continue;
		reader_fail(walk->reader, index_map_put(seen, object, 0));
		walk_report_local(walk, object, depth);
	}
}

static void report_words(struct walk *walk, const struct thread_registers *registers, uint64_t end,
			 int32_t depth)
{
	struct index_map seen = { 0 };
	for (size_t i = 0; i < MAX_THREAD_REGISTERS; i++)
		report_word(walk, &seen, registers->values[i], depth);
	for (uint64_t at = align_down(registers->sp, WORD) - vm_cpu(walk->reader)->red_zone_size;
	     at < end && !walk->reader->error; at += WORD)
		report_word(walk, &seen, read_pointer(walk->reader, at), depth);
	index_map_deinit(&seen);
}

static const struct thread_registers *find_registers(const struct walk *walk)
{
	VECTOR_FOR_EACH (registers, &walk->moment->threads)
		if (registers->sp > walk->thread.stack_start &&
		    registers->sp < walk->thread.stack_end)
			return registers;
	return NULL;
}

static void walk_anchored(struct walk *walk, void *context)
{
	(void)context;
	walk_stack(walk);
}

static bool is_in_state(uint64_t state, uint64_t wanted)
{
	return state == wanted || state == wanted + 1; // the transition out of it
}

void walk_halted_stack(struct walk *walk)
{
	struct reader *reader = walk->reader;
	struct thread_walk *thread = &walk->thread;
	uint64_t state = read_field(reader, thread->address, VM_THREAD_STATE);
	bool in_java = is_in_state(state, vm_value(reader, VM_STATE_IN_JAVA));
	bool in_vm = is_in_state(state, vm_value(reader, VM_STATE_IN_VM));
	uint64_t anchor_sp = read_field(
		reader, thread->address + vm_value(reader, VM_THREAD_ANCHOR), VM_ANCHOR_SP);
	// A crash handler enters the VM without setting the anchor.
	bool anchored =
		!in_java && (anchor_sp || !in_vm) && walk_rehearse(walk, walk_anchored, NULL);
	thread->unverified = !anchored || in_vm;
	const struct thread_registers *registers = thread->unverified ? find_registers(walk) : NULL;
	int32_t innermost = thread->depth + 1;
	uint32_t serial = thread->serial;
	uint64_t end = thread->stack_end;
	struct guess guess;
	if (anchored) {
		walk_stack(walk);
		end = anchor_sp;
	} else if (registers && find_first_caller(walk, registers, &guess)) {
		walk_from(walk, &guess);
		end = guess.end ? guess.end : end;
	}
	// The caller's frame is included: it holds the arguments of the innermost. If we have
	// passed from a virtual thread to its carrier, the words are still the former's.
	uint32_t last_serial = thread->serial;
	thread->serial = serial;
	if (registers)
		report_words(walk, registers, end,
			     last_serial == serial && thread->depth < innermost ? NO_FRAME
										: innermost);
	thread->serial = last_serial;
}
