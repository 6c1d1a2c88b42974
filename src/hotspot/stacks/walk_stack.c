// Steps through one thread's stack. Runs of Java frames are separated by native code, which we
// cross by the anchors that the VM saves at each call into Java.
#include "hotspot/stacks/walk.h"

// JavaCallWrapper starts with the thread, the caller's JNI handles, the method and the receiver.
enum {
	WRAPPER_HANDLES = 8,
	WRAPPER_RECEIVER = 24
};

// An upcall stub's frame data starts with an anchor, the thread and the caller's JNI handles.
enum {
	UPCALL_THREAD = 24,
	UPCALL_HANDLES = 32
};

// The result's sp is 0 when no Java frame follows.
static struct frame frame_at_anchor(struct walk *walk, uint64_t anchor, uint64_t jni_handles)
{
	struct reader *reader = walk->reader;
	walk_report_jni_handles(walk, walk->thread.depth);
	walk->thread.jni_handles = jni_handles;
	walk->thread.jni_colour = walk->thread.frame_colour;
	walk->thread.owns_arguments = true;
	memset(walk->saved_registers, 0, sizeof(walk->saved_registers));
	uint64_t sp = read_field(reader, anchor, VM_ANCHOR_SP);
	if (!sp)
		return (struct frame){ 0 };
	return arch_anchored_frame(reader, sp, read_field(reader, anchor, VM_ANCHOR_FP),
				   read_field(reader, anchor, VM_ANCHOR_PC));
}

static struct frame cross_call_stub(struct walk *walk, const struct frame *frame)
{
	struct reader *reader = walk->reader;
	uint64_t wrapper = arch_call_wrapper(reader, frame);
	reader_expect(reader, read_pointer(reader, wrapper) == walk->thread.address, "entry frame");
	walk_report_internal(walk, walk_read_slot(walk, wrapper + WRAPPER_RECEIVER));
	return frame_at_anchor(walk, wrapper + vm_value(reader, VM_CALL_WRAPPER_ANCHOR),
			       read_pointer(reader, wrapper + WRAPPER_HANDLES));
}

static struct frame cross_upcall(struct walk *walk, const struct frame *frame,
				 const struct blob *blob)
{
	// The data's offset is the last of the blob's own two or three fields.
	struct reader *reader = walk->reader;
	for (uint64_t field = 1; field <= 2; field++) {
		uint64_t data =
			frame->base +
			read_unsigned(reader,
				      blob->address + vm_value(reader, VM_BLOB_HEADER_SIZE) +
					      field * WORD,
				      4);
		if (data + UPCALL_HANDLES < walk->thread.stack_end &&
		    read_pointer(reader, data + UPCALL_THREAD) == walk->thread.address)
			return frame_at_anchor(walk, data,
					       read_pointer(reader, data + UPCALL_HANDLES));
	}
	reader_reject(reader, "upcall frame");
	return (struct frame){ 0 };
}

static struct frame visit_frame(struct walk *walk, const struct frame *frame)
{
	const struct code_cache *code = &walk->code;
	walk->thread.frame_colour =
		colours_of_frame(walk->reader, &walk->thread.colours, frame->sp);
	if (frame->pc == code->call_stub_return)
		return cross_call_stub(walk, frame);
	if (code_is_interpreter(code, frame->pc))
		return walk_interpreted_frame(walk, frame);
	struct blob blob;
	if (!reader_expect(walk->reader, code_find_blob(walk->reader, code, frame->pc, &blob),
			   "return address"))
		return (struct frame){ 0 };
	if (blob.kind == BLOB_UPCALL)
		return cross_upcall(walk, frame, &blob);
	// While a continuation has frames in the heap, the last one here returns to a frameless
	// stub.
	if (walk->thread.continuation &&
	    (frame->base == walk->thread.continuation || !blob.frame_size))
		return walk_leave_continuation(walk);
	return walk_compiled_frame(walk, frame, &blob);
}

uint64_t walk_frames(struct walk *walk, struct frame frame)
{
	const struct thread_walk *thread = &walk->thread;
	uint64_t caller_sp = 0;
	for (uint64_t floor = thread->stack_start;
	     frame.sp &&
	     reader_expect(walk->reader, frame.sp > floor && frame.sp < thread->stack_end,
			   "stack");) {
		floor = frame.sp;
		frame = visit_frame(walk, &frame);
		caller_sp = caller_sp ? caller_sp : frame.sp;
	}
	walk_report_jni_handles(walk, NO_FRAME);
	return caller_sp;
}

void walk_stack(struct walk *walk)
{
	struct reader *reader = walk->reader;
	uint64_t thread = walk->thread.address;
	walk->thread.frame_colour = walk->thread.colours.newest;
	walk_frames(walk, frame_at_anchor(walk, thread + vm_value(reader, VM_THREAD_ANCHOR),
					  read_field(reader, thread, VM_THREAD_JNI_HANDLES)));
}
