// OopStorages: the VM's global handles, JNI's among them.
#pragma once

#include "hotspot/roots/handles.h"

void storage_visit(struct reader *reader, uint64_t storage, struct slot_visitor visitor);

// Appends the storages that hold strongly, but for JNI's.
void storages_find_strong(struct reader *reader, const struct library *libjvm, u64_vector *to);
