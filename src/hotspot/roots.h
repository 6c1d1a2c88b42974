// Enumerates the GC roots of a still image.
#pragma once

#include "hotspot/classes.h"
#include "model/roots.h"

// Adds the names of the methods that it meets to the table's names.
void roots_visit(struct reader *reader, const struct vm *vm, struct class_table *classes,
		 const struct root_visitor *visitor, void *context);
