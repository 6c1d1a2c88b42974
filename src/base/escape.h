// Makes untrusted text safe to show.
#pragma once

#include "base/buffer.h"

// The length of the well-formed UTF-8 character at `text`, or 0.
unsigned utf8_decode(const char *text, uint32_t *ret);

// Appends `text` with control characters and broken UTF-8 spelled as \xNN. So is the start of
// "##[", which CI runners obey anywhere in a line.
void escape_for_terminal(struct buffer *to, const char *text);
