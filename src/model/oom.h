// The kinds of OutOfMemoryError.
#pragma once

#include <stdbool.h>

enum oom_kind {
	OOM_HEAP,
	OOM_METASPACE,
	OOM_DIRECT,
	OOM_THREADS,
	OOM_KIND_COUNT
};

// Those for which the JVM starts its hook, and writes a dump of its own.
#define HOOKED_KINDS (1U << OOM_HEAP | 1U << OOM_METASPACE)

static inline bool oom_is_hooked(enum oom_kind kind)
{
	return kind == OOM_HEAP || kind == OOM_METASPACE;
}
