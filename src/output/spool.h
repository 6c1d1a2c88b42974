// Files without a name, which only we can read and which vanish with us.
#pragma once

#include "output/output.h"

// In $TMPDIR, or else in /var/tmp, /tmp or the working directory.
MUST_CHECK struct error *spool_create(int *ret);

// One on a disk with room for `size` bytes: in `directory` unless that is -1 or will not do, or
// else where the others go. -1 if there is no such disk.
int spool_create_on_disk(int directory, uint64_t size);

// Whether `size` more bytes would leave room for others, such as the JVM.
bool spool_has_room(int spool, uint64_t size);

// Puts what was written on the disk, and out of memory. A full disk may show only now: false, with
// errno.
bool spool_evict(int spool);

// Writes all of a spool.
MUST_CHECK struct error *spool_forward(int spool, struct output *to, const struct cancel *cancel);

// Looks at the start of a stream, and says whether to copy the rest.
typedef bool spool_judge(int spool);

// Opens `path`, or standard input for "-". What is no regular file, such as a pipe, is copied to a
// spool first, so that the result can be read at any offset. `is_wanted` may be NULL. Causes call
// the file "it".
MUST_CHECK struct error *spool_open_input(const char *path, spool_judge *is_wanted,
					  const struct cancel *cancel, int *ret);
