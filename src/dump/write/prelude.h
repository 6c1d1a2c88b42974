// All of the HPROF file that comes before the objects: names, classes, stack traces and roots.
#pragma once

#include "dump/mark/marks.h"

struct prelude {
	struct buffer bytes;
	uint32_t class_count, thread_count;
};

// `time` is in milliseconds since 1970. The caller frees `ret->bytes`, even after a failure.
MUST_CHECK struct error *prelude_build(struct image *image, const struct marks *marks,
				       uint64_t time, struct prelude *ret);
