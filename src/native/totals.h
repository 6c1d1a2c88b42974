// What /proc and the cgroup tell of a JVM's memory, without a look into it.
#pragma once

#include "model/account.h"
#include "os/proc/process.h"

// Call it before a fork, which would count as another process. What cannot be read stays zero.
void totals_read(const struct process *jvm, struct account *ret);
