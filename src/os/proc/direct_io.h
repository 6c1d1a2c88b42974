// A fork can corrupt an O_DIRECT read that is under way: see open(2). If the process writes to a
// page of the buffer meanwhile, it gets a copy, and the data goes to the page that the child keeps.
// Since Linux 6.5 the block layer pins such pages, and a fork leaves those to the parent.
#pragma once

#include "os/proc/process.h"

// Fails if the process may read with O_DIRECT where that is not safe.
MUST_CHECK struct error *direct_io_check_fork(const struct process *process);
