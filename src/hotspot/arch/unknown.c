// For a CPU whose frames we cannot read. Its JVMs go to the method jvm, so none of this runs.
#include "hotspot/arch/frames.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

const bool ARCH_IS_KNOWN = false;
const uint32_t ARCH_FRAME_POINTER = 0;

static struct frame refuse(struct reader *reader)
{
	reader_reject(reader, "frame layout on this CPU");
	return (struct frame){ 0 };
}

struct frame arch_anchored_frame(struct reader *reader, uint64_t sp, uint64_t fp, uint64_t pc)
{
	return refuse(reader);
}

struct interpreter_state arch_interpreter_state(struct reader *reader, const struct frame *frame)
{
	return (struct interpreter_state){ refuse(reader).pc };
}

uint64_t arch_frozen_fp(struct reader *reader, uint64_t sp)
{
	return refuse(reader).fp;
}

struct frame arch_interpreted_caller(struct reader *reader, const struct frame *frame,
				     uint64_t *saved_fp)
{
	return refuse(reader);
}

struct frame arch_compiled_caller(struct reader *reader, const struct frame *frame, uint64_t size,
				  uint64_t *saved_fp)
{
	return refuse(reader);
}

bool arch_decode_registers(const void *general, size_t size, const void *vectors,
			   size_t vectors_size, struct thread_registers *ret)
{
	return false;
}

void arch_argument_registers(const struct signature *signature, uint32_t first_stack,
			     uint32_t ret[MAX_PARAMETERS])
{
}

// NOLINTEND(misc-unused-parameters)
