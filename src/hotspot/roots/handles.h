// The containers in which the VM keeps references outside the heap. The VM describes little of
// them, so each layout is checked as it is read.
#pragma once

#include "hotspot/vm/vm.h"

#define MAX_HANDLE_BLOCKS (16 * MIB)

// Called for each slot that holds an object.
struct slot_visitor {
	void (*visit)(void *context, uint64_t object, uint64_t slot);
	void *context;
	uint64_t colour; // of those references that are plain
};

// `count` whole-address slots in a row.
void slots_visit(struct reader *reader, uint64_t first, uint64_t count,
		 struct slot_visitor visitor);

// A chain of JNIHandleBlocks, with the frames that PushLocalFrame put aside.
void jni_blocks_visit(struct reader *reader, const struct heap *heap, uint64_t block,
		      struct slot_visitor visitor);

// The handles that the VM's own C++ code holds in a thread.
void handle_area_visit(struct reader *reader, uint64_t thread, struct slot_visitor visitor);
void loader_handles_visit(struct reader *reader, uint64_t loader_data, struct slot_visitor visitor);

// Where a global or weak JNI reference keeps its object. The low bits tell which it is.
static inline uint64_t jni_handle_slot(uint64_t handle)
{
	return align_down(handle, WORD);
}
