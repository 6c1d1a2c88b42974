// Opens files whose paths a target has given us, and so may lead anywhere.
#pragma once

#include "os/proc/process.h"

// Opens `path` as the process sees it; no symlink can lead out of its root. The result is an
// O_PATH descriptor, so that a device or FIFO is not opened by accident; -1 and errno on failure.
int process_open_path(const struct process *process, const char *path);

// The same below any directory. Takes `root`, which may be -1.
int open_path_in_root(int root, const char *path);

// Opens an O_PATH descriptor for reading if it is a regular file, and closes it either way.
int reopen_regular_file(int path_descriptor);
