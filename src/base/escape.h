// Makes untrusted text safe to show.
#pragma once

#include "base/buffer.h"

// The length of the well-formed UTF-8 character at `text`, or 0.
unsigned utf8_decode(const char *text, uint32_t *ret);

// For the `character` that `text` starts with: whether it is a control character, or begins a
// command that CI runners obey anywhere in a line.
bool escape_is_needed(const char *text, uint32_t character);

// Appends `text` with such characters and broken UTF-8 spelled as \xNN.
void escape_for_terminal(struct buffer *to, const char *text);

// The same, and the characters in `also`, and the "::" of GitHub's workflow commands.
void escape_name(struct buffer *to, const char *name, const char *also);
