// The JVM's performance counters.
#pragma once

#include "hotspot/vm/entries.h"

#define PERF_DATA_DIRECTORY "/hsperfdata_" // and the user's name

// From its hsperfdata file. Leaves `ret` empty when there is none.
void perf_data_read_file(const struct process *process, const struct maps *maps,
			 struct buffer *ret);

// The mapping of that file, or NULL.
const struct mapping *perf_data_find_file(const struct process *process, const struct maps *maps);

// As the first, and gives the open file, or -1.
int perf_data_open_file(const struct process *process, const struct maps *maps, struct buffer *ret);

// The same from the JVM's memory. Gives the address of the data, or 0.
uint64_t perf_data_read_memory(const struct memory *memory, const struct vm_entries *entries,
			       struct buffer *ret);

// The offset of a counter's value, or 0.
size_t perf_data_find(const struct buffer *data, const char *name);

// A text counter; empty if it is absent.
const char *perf_data_text(struct buffer *data, const char *name);
