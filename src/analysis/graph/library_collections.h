// What we know of the collections of Guava, Caffeine, Scala, Kotlin, Clojure and fastutil.
#pragma once

#include "analysis/graph/graph.h"

enum collection_kind {
	NO_COLLECTION,
	A_LIST,
	A_MAP,
	OTHER_COLLECTION
};

struct entry {
	uint32_t key;	// of a map; of a list, the index
	uint32_t value; // a list's null elements are passed over
};

typedef struct error *entry_visitor(void *context, struct entry entry);

// ROLE_PLAIN for a class of any other library.
enum role library_role(const struct graph *graph, const struct heap_class *class);

// These give NO_COLLECTION, false or 0 for any other object.
enum collection_kind library_kind(const struct graph *graph, uint32_t node);
bool library_is_cache(const struct graph *graph, uint32_t node);
uint32_t library_delegate(const struct graph *graph, uint32_t node); // which does all the work

// Whether its own field `size` must tell, since it may hold primitives.
bool library_counts_itself(const struct graph *graph, uint32_t node);

// Of a collection that has no delegate.
MUST_CHECK struct error *library_visit(const struct graph *graph, uint32_t node,
				       entry_visitor *visit, void *context);

// What a cache keeps in `value`, if that is its wrapper; or `value` itself.
uint32_t library_unwrap(const struct graph *graph, uint32_t value);
