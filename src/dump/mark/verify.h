// Decides whether a word from a running thread is a reference. It is if an object starts there,
// and the same holds for everything unmarked that it leads to. A stale or half-built object fails.
#pragma once

#include "dump/mark/marks.h"
#include "hotspot/gc/spaces.h"

struct verifier {
	struct image *image;
	const struct marks *marks;
	struct spaces spaces;
	range_vector buffer_ends;
	struct bitmap seen;
	range_vector pending; // runs of reference slots that are still to be followed
};

// Call verifier_deinit even after a failure.
MUST_CHECK struct error *verifier_init(struct verifier *verifier, struct image *image,
				       const struct marks *marks);
void verifier_deinit(struct verifier *verifier);
MUST_CHECK struct error *verify_object(struct verifier *verifier, uint64_t address, bool *ret);
