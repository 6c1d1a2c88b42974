// Enumerates the GC roots of a still image.
#pragma once

#include "hotspot/classes.h"
#include "hotspot/moment.h"
#include "model/roots.h"

// Adds the names of the methods that it meets to the table's names. Gives the number of threads
// whose roots are unverified.
uint32_t roots_visit(struct reader *reader, const struct vm *vm, struct class_table *classes,
		     const struct moment *moment, const struct root_visitor *visitor,
		     void *context);
