// What samples share, each stored once: frames, stacks, threads and thread groups. Names are copied
// when an entry is made, so it outlives its class or thread. The caller holds the sampler's lock.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "agent/jvmti.h"
#include "agent/sampling.h"

struct entry;

bool entries_begin(interface jvmti);
void entries_end(void);
size_t entries_size(void);

// These give NULL when memory is short.
struct entry *entry_of_stack(interface jni, const struct jvmti_frame *frames, int32_t count);
struct entry *entry_of_thread(int64_t id, const struct jvmti_thread *thread);

// A sweep frees all that has not been marked since the last one, and that no such entry links to.
void entry_mark(struct entry *entry);
void entries_sweep(void);

uint64_t entry_number(const struct entry *entry);
void entries_send(int connection);
