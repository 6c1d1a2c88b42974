// Gathers what a dump notes of its JVM. What cannot be read is left out, and fails no dump.
#pragma once

#include "dump/image.h"
#include "hotspot/vm/hook.h"
#include "model/facts.h"

// `heap_used` may be 0.
struct jvm_facts facts_of_vm(const struct vm *vm, const struct oom_event *event,
			     uint64_t heap_used);

// What the JDK has counted against its limit on direct memory. Call it before any redaction.
uint64_t facts_direct_memory(struct image *image);
