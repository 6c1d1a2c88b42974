// Files without a name, which only we can read and which vanish with us.
#pragma once

#include "base/cancel.h"

// In $TMPDIR, or else in /var/tmp, /tmp or the working directory.
MUST_CHECK struct error *spool_create(int *ret);

// Opens `path`, or standard input for "-". What is no regular file, such as a pipe, is copied to a
// spool first, so that the result can be read at any offset. Causes call it "it".
MUST_CHECK struct error *spool_open_input(const char *path, const struct cancel *cancel, int *ret);
