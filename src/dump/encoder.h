// Turns marked objects into HPROF segments. One thread uses one encoder.
#pragma once

#include "dump/plan.h"
#include "gzip/member.h"

struct record {
	uint32_t group, size;
};

struct encoder {
	const struct image *image;
	const struct marks *marks;
	struct cache cache;
	struct buffer scratch;
	VECTOR(struct record) records; // in `scratch`
	uint32_t *group_sizes;
	u32_vector groups; // those with a size
	uint64_t object_count;
};

// Call encoder_deinit even after a failure.
MUST_CHECK struct error *encoder_init(struct encoder *encoder, const struct image *image,
				      const struct marks *marks);
void encoder_deinit(struct encoder *encoder);

// For a JOB_OBJECTS and a JOB_ARRAY.
MUST_CHECK struct error *encode_objects(struct encoder *encoder, const struct job *job,
					struct plain *to);
MUST_CHECK struct error *encode_array_piece(struct encoder *encoder, const struct job *job,
					    struct buffer *to);
