// Hands the roots to the marker, until nothing new turns up.
#pragma once

#include "dump/mark/marks.h"

// Marks all that the roots reach, through weak and soft references too. Call marks_deinit even
// after a failure. `ret` starts zeroed.
MUST_CHECK struct error *mark_reachable(struct image *image, const struct cancel *cancel,
					struct marks *ret);
