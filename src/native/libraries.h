// The loaded libraries of an image, and its program.
#pragma once

#include "hotspot/vm/reader.h"
#include "model/account.h"
#include "native/residence.h"

struct loaded_library {
	uint64_t start, end;
	struct address_range data; // its variables
	char name[sizeof((struct block_group){ 0 }.library)];
};

typedef VECTOR(struct loaded_library) library_vector;

// In address order. What is no library that we can read is left out.
MUST_CHECK struct error *libraries_list(const struct memory *memory, const struct maps *maps,
					library_vector *ret);

// NULL if `address` is in none.
const struct loaded_library *libraries_find(const library_vector *libraries, uint64_t address);

// The allocator that has taken the place of glibc's, or NULL.
const char *libraries_allocator(const library_vector *libraries);

// The C++ class whose objects begin with `vtable`; empty unless the library's type information
// tells.
void libraries_name_class(const library_vector *libraries, struct reader *reader, uint64_t vtable,
			  char *to, size_t size);
