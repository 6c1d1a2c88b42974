// The JVM's performance counters, as its hsperfdata file shows them to its own user.
#pragma once

#include "target/maps.h"

// Leaves `ret` empty when there is no such file.
void perf_data_read_file(const struct process *process, const struct maps *maps,
			 struct buffer *ret);

// The offset of a counter's value, or 0.
size_t perf_data_find(const struct buffer *data, const char *name);

// A text counter; empty if it is absent.
const char *perf_data_text(struct buffer *data, const char *name);
