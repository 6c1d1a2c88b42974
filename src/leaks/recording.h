// The survivors as a flight recording of jdk.OldObjectSample events.
#pragma once

#include "leaks/leaks.h"

// Those of the first `top` leaks, or of all for 0.
MUST_CHECK struct error *recording_write(struct leaks *leaks, size_t top, struct buffer *to);
