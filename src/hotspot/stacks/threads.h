// The list of Java threads.
#pragma once

#include "base/range.h"
#include "hotspot/vm/reader.h"

#define MAX_THREADS MIB

// Appends the address of each JavaThread.
void threads_list(struct reader *reader, u64_vector *to);
struct address_range thread_stack(struct reader *reader, uint64_t thread);
