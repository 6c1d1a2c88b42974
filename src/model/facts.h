// What a dump notes of its JVM. Whatever is unknown is zero or empty.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "model/crossing.h"
#include "model/oom.h"

// In bytes.
enum jvm_figure {
	HEAP_USED, // with garbage
	HEAP_LIMIT,
	REGION_SIZE, // of G1
	METASPACE_USED,
	METASPACE_LIMIT,
	DIRECT_USED,
	DIRECT_LIMIT,
	RESIDENT_SIZE,
	CGROUP_LIMIT,
	JVM_FIGURE_COUNT
};

struct jvm_facts {
	bool failed; // it ran out of memory
	enum oom_kind kind;
	struct crossing crossing; // that led to the dump
	char message[128], jdk[64], collector[16];
	uint64_t figures[JVM_FIGURE_COUNT];
};
