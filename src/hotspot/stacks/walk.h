// The state of one walk over the roots, and the reporting that its parts share.
#pragma once

#include "hotspot/arch/frames.h"
#include "hotspot/classes/classes.h"
#include "hotspot/classes/methods.h"
#include "hotspot/code/code.h"
#include "hotspot/gc/colours.h"
#include "hotspot/roots/handles.h"
#include "hotspot/stacks/moment.h"
#include "model/roots.h"

#define MAX_FRAMES (64 * MIB) // in all threads together

struct thread_walk {
	uint64_t address;
	uint32_t serial;      // 0 without a Thread object: then its roots are the VM's
	int32_t depth;	      // of the last Java frame reported
	uint64_t jni_handles; // belong to the next Java frame
	struct stack_colours colours;
	uint64_t frame_colour, jni_colour;
	uint64_t awaited[2]; // objects that it is blocked on or waits on, and so does not hold
	bool owns_arguments; // no callee has taken over the next frame's outgoing arguments
	uint64_t stack_start, stack_end;
	bool unverified;       // it was running, so its references may be stale
	bool narrow_slots;     // in a stack chunk that the collector has seen, all references are
			       // narrow
	uint64_t continuation; // the entry of the innermost one that runs on it, or 0
	uint64_t carrier;      // its Thread object, while the frames are those of a virtual thread
};

// The offsets of the fields that lead from a virtual thread to its frames.
struct loom {
	const struct java_class *thread_class, *chunk_class, *thread_continuation_class;
	uint32_t continuation, state, tail, target, parent, size, sp, flags;
	uint32_t bottom, argument_size; // a chunk has one of them, and the other is 0
	uint64_t enter_method;		// Continuation.enterSpecial
};

struct walk {
	struct reader *reader;
	const struct vm *vm;
	struct class_table *classes;
	const struct moment *moment;
	const struct root_visitor *visitor;
	void *context;
	bool rehearsing;
	struct code_cache code;
	struct thread_walk thread;
	uint64_t saved_registers[MAX_REGISTERS]; // where callees have put them
	uint64_t frame_count;
	uint32_t last_serial;
	struct loom loom;
	struct index_map mounted; // continuations that run on some thread
	struct index_map reported_internal, reported_monitors, serial_by_owner;
	struct index_map slot_map_by_bytecode;
	VECTOR(struct slot_map) slot_maps;
	struct index_map method_by_address, line_by_bytecode;
	VECTOR(struct method) methods;
};

// Reads each method once: many thousands of threads may stand in the same few.
struct method walk_read_method(struct walk *walk, uint64_t address);

// Begins the frames of a Thread object; without one, what follows is the VM's own.
void walk_report_thread(struct walk *walk, uint64_t object);

// These pass over a null object, and do nothing after an error.
void walk_report_frame(struct walk *walk, const struct method *method, int32_t bci);
void walk_report_local(struct walk *walk, uint64_t object, int32_t depth);
void walk_report_internal(struct walk *walk, uint64_t object);
void walk_report_monitor(struct walk *walk, uint64_t object, uint32_t thread_serial);

// An object that the last frame has locked, or is trying to.
void walk_report_lock(struct walk *walk, uint64_t object);
void walk_report_jni_handles(struct walk *walk, int32_t depth);

// For a reference in the thread itself, or in its newest frame.
static inline uint64_t walk_resolve_newest(struct walk *walk, uint64_t reference)
{
	return reader_resolve(walk->reader, reference, walk->thread.colours.newest);
}

// The object in a slot of the current frame.
uint64_t walk_read_slot(struct walk *walk, uint64_t slot);

// Reports every slot as the VM's own.
struct slot_visitor walk_internal_slots(struct walk *walk);

// Each reports the frame's roots, and gives its caller.
struct frame walk_interpreted_frame(struct walk *walk, const struct frame *frame);
struct frame walk_compiled_frame(struct walk *walk, const struct frame *frame,
				 const struct blob *blob);

// Reports `frame` and all its callers. Gives the sp of its own caller, or 0.
uint64_t walk_frames(struct walk *walk, struct frame frame);

// Report the frames of the current thread, at a safepoint and outside one.
void walk_stack(struct walk *walk);
void walk_halted_stack(struct walk *walk);

// After the threads.
void walk_monitors(struct walk *walk);
void walk_globals(struct walk *walk);

// `monitor` may be 0.
uint64_t walk_monitor_object(struct walk *walk, uint64_t monitor);

// Finds the fields, and flags the classes whose instances own a stack.
void walk_prepare_loom(struct walk *walk);

// For a thread whose `continuation` is set: the virtual thread that runs on it, or 0.
uint64_t walk_mounted_thread(struct walk *walk);

// At the entry of the current continuation: reports its frames that are in the heap, and gives
// the frame that called into it.
struct frame walk_leave_continuation(struct walk *walk);

// Reports a virtual thread or a continuation that the marking has found, unless it is mounted.
void walk_heap_stack(struct walk *walk, uint64_t owner);

// Whether `step` would succeed. It reports nothing, and leaves the walk as it was.
bool walk_rehearse(struct walk *walk, void (*step)(struct walk *walk, void *context),
		   void *context);
