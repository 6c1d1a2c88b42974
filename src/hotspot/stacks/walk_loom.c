// Virtual threads. The frames of one that is parked lie in stack chunks in the heap. One that is
// mounted has its newest frames on its carrier's stack, above an entry, and may have more in
// chunks.
#include "hotspot/classes/objects.h"
#include "hotspot/stacks/walk.h"

#define MAX_CHUNKS MIB
#define MAX_NESTED_CONTINUATIONS 1024

// ContinuationEntry, which is the frame of Continuation.enterSpecial.
enum {
	ENTRY_PARENT = 8,
	ENTRY_CONTINUATION = 16,
	ENTRY_CHUNK = 24
};
enum {
	CHUNK_HAS_BITMAP = 0x10
};
enum {
	THREAD_NEW = 0,
	THREAD_TERMINATED = 99
};

static uint32_t offset_of(struct walk *walk, const struct java_class *class, const char *name)
{
	const struct field *field = class_find_field(walk->classes, class, name);
	reader_expect(walk->reader, field || !class, "virtual thread layout");
	return field ? field->offset : 0;
}

void walk_prepare_loom(struct walk *walk)
{
	struct class_table *classes = walk->classes;
	const struct java_class *continuation =
		class_by_name(classes, "jdk/internal/vm/Continuation");
	const struct java_class *thread = class_by_name(classes, "java/lang/VirtualThread");
	const struct java_class *chunk = class_by_name(classes, STACK_CHUNK_CLASS);
	if (!continuation)
		return;
	// JDK-8325469 (21.0.5) replaced `argsize` with `bottom`.
	bool has_bottom = class_find_field(classes, chunk, "bottom");
	walk->loom = (struct loom){
		.thread_class = thread,
		.chunk_class = chunk,
		.thread_continuation_class =
			class_by_name(classes, "java/lang/VirtualThread$VThreadContinuation"),
		.continuation = offset_of(walk, thread, "cont"),
		.state = offset_of(walk, thread, "state"),
		.tail = offset_of(walk, continuation, "tail"),
		.target = offset_of(walk, continuation, "target"),
		.parent = offset_of(walk, chunk, "parent"),
		.size = offset_of(walk, chunk, "size"),
		.sp = offset_of(walk, chunk, "sp"),
		.bottom = has_bottom ? offset_of(walk, chunk, "bottom") : 0,
		.argument_size = has_bottom ? 0 : offset_of(walk, chunk, "argsize"),
		.flags = offset_of(walk, chunk, "flags"),
		.enter_method = method_find(walk->reader, &classes->names, continuation->klass,
					    "enterSpecial", "(Ljdk/internal/vm/Continuation;ZZ)V"),
	};
	VECTOR_FOR_EACH (class, &classes->all)
		for (const struct java_class *kind = class; kind; kind = kind->super)
			class->owns_stack |=
				kind == thread || (kind == continuation &&
						   class != walk->loom.thread_continuation_class);
}

static uint64_t reference_at(struct walk *walk, uint64_t object, uint32_t offset)
{
	return object ? heap_read_reference(walk->reader, &walk->vm->heap, object + offset) : 0;
}

// The collector mends these with the thread's own fields, wherever the entry lies.
static uint64_t read_entry_reference(struct walk *walk, uint64_t slot)
{
	return walk_resolve_newest(walk, read_pointer(walk->reader, slot));
}

static const struct java_class *class_of(struct walk *walk, uint64_t address)
{
	struct object object = { 0 };
	if (address && !walk->reader->error)
		reader_fail(walk->reader, object_read(&walk->vm->heap, walk->classes,
						      &walk->reader->cache, address, &object));
	return object.class;
}

// Through the continuation's task, which is right even in the middle of mounting.
static uint64_t thread_of(struct walk *walk, uint64_t continuation)
{
	if (!continuation || class_of(walk, continuation) != walk->loom.thread_continuation_class)
		return 0;
	uint64_t task = reference_at(walk, continuation, walk->loom.target);
	return reference_at(walk, task, offset_of(walk, class_of(walk, task), "val$vthread"));
}

uint64_t walk_mounted_thread(struct walk *walk)
{
	struct reader *reader = walk->reader;
	uint64_t thread = 0, entry = walk->thread.continuation;
	for (int i = 0; entry && reader_expect(reader,
					       i < MAX_NESTED_CONTINUATIONS &&
						       entry > walk->thread.stack_start &&
						       entry < walk->thread.stack_end,
					       "continuation entry");
	     i++, entry = read_pointer(reader, entry + ENTRY_PARENT)) {
		uint64_t continuation = read_entry_reference(walk, entry + ENTRY_CONTINUATION);
		reader_fail(reader, index_map_put(&walk->mounted, continuation, 0));
		thread = thread ? thread : thread_of(walk, continuation);
	}
	return thread;
}

// Gives the caller, whose sp is past the chunk's end if there is none in it.
static struct frame visit_frozen_frame(struct walk *walk, struct frame frame, uint64_t end)
{
	struct reader *reader = walk->reader;
	if (code_is_interpreter(&walk->code, frame.pc)) {
		frame.fp = arch_frozen_fp(reader, frame.sp);
		bool is_last = arch_interpreter_state(reader, &frame).first_local + WORD >= end;
		struct frame caller = walk_interpreted_frame(walk, &frame);
		return is_last ? (struct frame){ .sp = end } : caller;
	}
	struct blob blob;
	if (!reader_expect(reader, code_find_blob(reader, &walk->code, frame.pc, &blob),
			   "frozen frame"))
		return (struct frame){ .sp = end };
	return walk_compiled_frame(walk, &frame, &blob);
}

// Where the frames end, in words. The oldest frame's stack arguments follow.
static uint64_t chunk_bottom(struct walk *walk, uint64_t chunk, uint64_t size)
{
	const struct loom *loom = &walk->loom;
	if (loom->bottom)
		return read_unsigned(walk->reader, chunk + loom->bottom, 4);
	uint64_t arguments = read_unsigned(walk->reader, chunk + loom->argument_size, 4);
	return reader_expect(walk->reader, arguments <= size, "stack chunk") ? size - arguments : 0;
}

static void visit_chunk(struct walk *walk, uint64_t chunk)
{
	struct reader *reader = walk->reader;
	const struct loom *loom = &walk->loom;
	uint64_t start = chunk + loom->chunk_class->size;
	uint64_t sp = start + read_unsigned(reader, chunk + loom->sp, 4) * WORD;
	uint64_t size = read_unsigned(reader, chunk + loom->size, 4);
	uint64_t end = start + chunk_bottom(walk, chunk, size) * WORD;
	walk->thread.stack_start = start;
	walk->thread.stack_end = start + size * WORD;
	walk->thread.narrow_slots =
		read_unsigned(reader, chunk + loom->flags, 1) & CHUNK_HAS_BITMAP;
	walk->thread.owns_arguments = false;
	if (sp >= end || !reader_expect(reader, end <= walk->thread.stack_end, "stack chunk"))
		return;
	walk->thread.frame_colour = colours_of_chunk(reader, walk->thread.stack_end);
	struct frame frame =
		arch_compiled_caller(reader, &(struct frame){ .base = sp }, 0,
				     &walk->saved_registers[vm_cpu(walk->reader)->frame_pointer]);
	// A frame has at least its caller's frame pointer and its return address.
	for (uint64_t floor = 0;
	     frame.sp + 2 * WORD < end && reader_expect(reader, frame.sp > floor, "stack chunk");) {
		floor = frame.sp;
		frame = visit_frozen_frame(walk, frame, end);
	}
}

static void visit_chunks(struct walk *walk, uint64_t continuation)
{
	struct thread_walk outer = walk->thread;
	uint64_t chunk = reference_at(walk, continuation, walk->loom.tail);
	for (struct list_guard guard = { 0 };
	     reader_step(walk->reader, &guard, chunk, MAX_CHUNKS, "stack chunk") &&
	     reader_expect(walk->reader,
			   walk->loom.chunk_class &&
				   class_of(walk, chunk) == walk->loom.chunk_class,
			   "stack chunk");
	     chunk = reference_at(walk, chunk, walk->loom.parent))
		visit_chunk(walk, chunk);
	outer.depth = walk->thread.depth;
	outer.jni_handles = walk->thread.jni_handles;
	walk->thread = outer;
}

struct frame walk_leave_continuation(struct walk *walk)
{
	struct reader *reader = walk->reader;
	struct thread_walk *thread = &walk->thread;
	uint64_t entry = thread->continuation,
		 continuation = read_entry_reference(walk, entry + ENTRY_CONTINUATION);
	visit_chunks(walk, continuation);
	if (thread->carrier && thread_of(walk, continuation)) {
		walk_report_thread(walk, thread->carrier);
		thread->carrier = 0;
	}
	struct method method = walk_read_method(walk, walk->loom.enter_method);
	walk_report_frame(walk, &method, 0);
	walk_report_local(walk, continuation, thread->depth);
	walk_report_local(walk, read_entry_reference(walk, entry + ENTRY_CHUNK), thread->depth);
	thread->continuation = read_pointer(reader, entry + ENTRY_PARENT);
	thread->owns_arguments = false;
	struct blob blob =
		code_read_blob(reader, read_field(reader, walk->loom.enter_method, VM_METHOD_CODE));
	return arch_compiled_caller(reader, &(struct frame){ .base = entry }, blob.frame_size,
				    &walk->saved_registers[vm_cpu(walk->reader)->frame_pointer]);
}

void walk_heap_stack(struct walk *walk, uint64_t owner)
{
	bool is_thread = class_of(walk, owner) == walk->loom.thread_class;
	uint64_t continuation =
		is_thread ? reference_at(walk, owner, walk->loom.continuation) : owner;
	uint64_t state = is_thread ? read_unsigned(walk->reader, owner + walk->loom.state, 4) : 0;
	if (index_map_has(&walk->mounted, continuation) ||
	    (is_thread && (state == THREAD_NEW || state == THREAD_TERMINATED)))
		return;
	walk->thread = (struct thread_walk){ 0 };
	walk_report_thread(walk, is_thread ? owner : 0);
	visit_chunks(walk, continuation);
}
