// The whole HPROF file of a marked image, as jobs for the gzip writer.
#pragma once

#include "dump/write/encoder.h"
#include "dump/write/prelude.h"
#include "dump/write/staging.h"
#include "gzip/writer.h"

struct records {
	struct prelude prelude;
	struct job_list job_list;
	struct records_worker *workers;
	unsigned worker_count;
	const struct staging *staged; // to read in place of the image; or NULL
};

// Call records_deinit even after a failure.
MUST_CHECK struct error *records_init(struct records *records, struct image *image,
				      const struct marks *marks, unsigned workers, uint64_t time);
void records_deinit(struct records *records);

struct staging_source records_staging_source(struct records *records);
struct gzip_source records_source(struct records *records);

// After the last job: fails unless every marked object was written.
MUST_CHECK struct error *records_verify(const struct records *records, const struct marks *marks);
