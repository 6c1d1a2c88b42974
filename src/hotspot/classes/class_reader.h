// Fills the table of classes from a VM.
#pragma once

#include "hotspot/classes/classes.h"

// Call classes_deinit even after a failure.
void classes_read(struct reader *reader, const struct heap *heap, struct class_table *ret);
