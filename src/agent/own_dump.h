// The JVM's own dump, for when `run` finds at the OutOfMemoryError that it cannot read the heap.
// Attach would need memory, which the JVM lacks then. A full collection under
// -XX:+HeapDumpBeforeFullGC needs none.
#pragma once

#include "agent/jvmti.h"
#include "agent/protocol.h"

// Says in `hello` what we can do.
void own_dump_prepare(interface vm, struct agent_message *hello);

// Serves a request on `connection`, if one comes before its end.
void own_dump_serve(int connection);

// -XX:+ExitOnOutOfMemoryError ends the JVM between the hook and our event. To get the dump, `run`
// turns the flag off during the hook. From then on the exit is our duty, whatever becomes of `run`.
bool own_dump_may_owe_exit(void);
bool own_dump_owes_exit(void);
_Noreturn void own_dump_exit(const char *description);
