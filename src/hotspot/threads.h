// The list of Java threads.
#pragma once

#include "hotspot/reader.h"

#define MAX_THREADS MIB

// Appends the address of each JavaThread.
void threads_list(struct reader *reader, u64_vector *to);
