// Writes how large the objects are in the heap, for `heapdump report`.
#pragma once

#include "dump/mark/marks.h"

// Appends strings, with ids above those of the image's names.
MUST_CHECK struct error *sizes_put(struct image *image, const struct marks *marks,
				   struct buffer *to);
