// An OutOfMemoryError that Java code is making while the dump is taken.
#pragma once

#include "dump/image.h"
#include "model/roots.h"

// The top frame that marks the thread which has failed.
bool thrown_is_mark(const struct image *image, const struct stack_frame *frame);

// A frame between that and the code which makes the error.
bool thrown_is_plumbing(const struct image *image, const struct stack_frame *frame);

// `local` is of such a frame. If it is a string, it is the error's message, and goes into the
// image's facts. True if so.
bool thrown_take_message(struct image *image, uint64_t local);
