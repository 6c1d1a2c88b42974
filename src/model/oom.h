// The kinds of OutOfMemoryError.
#pragma once

enum oom_kind {
	OOM_HEAP,
	OOM_METASPACE,
	OOM_DIRECT,
	OOM_THREADS,
	OOM_KIND_COUNT
};
