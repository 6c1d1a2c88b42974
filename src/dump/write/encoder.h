// Turns what was gathered for a job into an HPROF segment. One thread uses one encoder.
#pragma once

#include "dump/write/gather.h"
#include "gzip/member.h"

struct encoder {
	const struct image *image;
	const struct marks *marks;
	u64_vector addresses;
	VECTOR(struct listed_entry) listed; // in address order
	VECTOR(struct grouped_entry) grouped;
	uint32_t *group_counts;
	u32_vector groups; // those with a count
	uint64_t object_count;
};

// Call encoder_deinit even after a failure.
MUST_CHECK struct error *encoder_init(struct encoder *encoder, const struct image *image,
				      const struct marks *marks);
void encoder_deinit(struct encoder *encoder);

// For a JOB_OBJECTS and a JOB_ARRAY.
MUST_CHECK struct error *encode_objects(struct encoder *encoder, const struct job *job,
					const struct buffer *gathered, struct plain *to);
MUST_CHECK struct error *encode_array_piece(struct encoder *encoder, const struct job *job,
					    const struct buffer *gathered, struct buffer *to);
