// Copies the marked objects of one job out of the image, resolves their references and redacts
// them. Of all that a record takes, only this needs the JVM's memory. One thread uses one gatherer.
#pragma once

#include "dump/write/jobs.h"
#include "hotspot/classes/usual.h"

// The copy has an entry for each marked address, in their order: a tag in place of the object's
// header, and then the rest of the object. A tag is the index of a class, with these flags.
#define TAG_SIZE 4
#define TAG_ALONE (1U << 31) // a class's mirror, which gets no record here
#define TAG_BLANK (1U << 30) // an array whose elements are left out, to be written as zeros
#define TAG_INDEX (TAG_BLANK - 1)

struct gatherer {
	const struct image *image;
	const struct marks *marks;
	struct cache cache;
	struct reader resolver;
	u64_vector addresses;
	struct usual_classes usual;
};

// Call gatherer_deinit even after a failure.
MUST_CHECK struct error *gatherer_init(struct gatherer *gatherer, const struct image *image,
				       const struct marks *marks);
void gatherer_deinit(struct gatherer *gatherer);

// For a JOB_OBJECTS.
MUST_CHECK struct error *gather_objects(struct gatherer *gatherer, const struct job *job,
					struct buffer *to);

// For a JOB_ARRAY: the bare elements, or nothing for a blank array.
MUST_CHECK struct error *gather_array_piece(struct gatherer *gatherer, const struct job *job,
					    struct buffer *to);

// Where the byte at `offset` of an object is in its entry.
static inline uint32_t entry_offset(const struct heap *heap, uint32_t offset)
{
	return offset - heap->length_offset + TAG_SIZE;
}
