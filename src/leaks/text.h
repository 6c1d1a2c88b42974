// The leaks for people: each holder with its growth, its caller and its chain.
#pragma once

#include "leaks/findings.h"

// `top` may be 0.
void leaks_write_text(const struct leaks *leaks, size_t top, struct buffer *to);
