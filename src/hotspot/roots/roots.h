// Enumerates the GC roots of a still image.
#pragma once

#include "hotspot/classes/classes.h"
#include "hotspot/stacks/moment.h"
#include "model/roots.h"

struct walk;

// One enumeration. It adds the names of the methods that it meets to the table's names. Errors go
// to `reader`; after one, the result may be NULL, which the other functions accept.
struct walk *roots_begin(struct reader *reader, const struct vm *vm, struct class_table *classes,
			 const struct moment *moment, const struct root_visitor *visitor,
			 void *context);
void roots_end(struct walk *walk);

// All roots outside the heap. Gives the number of threads whose roots are unverified.
uint32_t roots_visit(struct walk *walk);

// Afterwards, for each reachable instance of a class with `owns_stack`: only the marking can find
// the virtual threads that are not running.
void roots_visit_heap_stack(struct walk *walk, uint64_t owner);
