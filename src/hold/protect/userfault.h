// The kernel's userfaultfd, by which a write to a protected page waits until we allow it.
#pragma once

#include "base/range.h"
#include "hold/fork/child.h"

// Whether the JVM could make one that serves the kernel's own writes too. With any other, a read(2)
// into a pinned array would fail. It only reads, and the error says what would change it.
MUST_CHECK struct error *userfault_check(const struct process *jvm);

// One for the memory of `twin`, which keeps no descriptor of it. So all protection ends when ours
// is closed. It tells of writes, and of what is unmapped or discarded.
MUST_CHECK struct error *userfault_open(struct fork *twin, int *ret);

// These give 0 or an errno. That is EAGAIN while a thread waits to tell of an unmapping.
int userfault_register(int faults, struct address_range range, bool registers);
int userfault_protect(int faults, struct address_range range, bool protects); // within one mapping
int userfault_wake(int faults, struct address_range range);
