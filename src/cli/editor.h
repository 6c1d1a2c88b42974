// A line from a terminal, with editing and history where the build has libedit.
#pragma once

#include "base/containers/buffer.h"

// Shows `prompt` on standard error, and appends the line with its end. False if input has ended, or
// a signal has come.
bool editor_read(const char *prompt, struct buffer *to);
