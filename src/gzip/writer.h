// The ordered, parallel writer. Workers take numbered jobs, have the source produce each job's
// bytes, and compress them into a ring of slots. Whoever completes the oldest job writes it out.
// A full ring holds the workers back, so memory stays bounded whatever the output's speed.
#pragma once

#include "gzip/member.h"
#include "output/output.h"

struct gzip_source {
	// Appends the bytes of `job` to the empty `to`. Workers call it side by side.
	struct error *(*produce)(void *context, unsigned worker, uint64_t job, struct plain *to);
	void *context;
	uint64_t job_count;
};

// Any thread may read it while the writer runs.
struct gzip_progress {
	_Atomic uint64_t jobs_written;
	_Atomic uint64_t plain_size;
};

struct gzip_options {
	int level; // 0 writes the bytes as they are
	unsigned workers;
};

// The first job is not empty.
MUST_CHECK struct error *gzip_write(const struct gzip_source *source, struct gzip_options options,
				    struct output *output, struct gzip_progress *progress,
				    const struct cancel *cancel);
