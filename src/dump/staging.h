// Holds all the jobs of a source on disk, uncompressed, so that a frozen JVM can be let go before
// they are compressed.
#pragma once

#include "gzip/writer.h"

struct staged_job {
	uint64_t offset;
	uint32_t size, run_count;
	unsigned file;
};

// A file for each worker, since a file takes one write at a time.
struct staging {
	struct gzip_source source;
	struct output *files;
	unsigned file_count;
	struct staged_job *jobs;
	_Atomic uint64_t next_job;
};

// Creates files without names in `directory`. False if that fails, or if about `size` bytes, and
// what they compress to, would not fit there. Call staging_deinit in any case.
bool staging_init(struct staging *staging, struct gzip_source source, int directory, uint64_t size,
		  unsigned workers);
void staging_deinit(struct staging *staging);

// A failure to write has the status EXIT_OUTPUT.
MUST_CHECK struct error *staging_fill(struct staging *staging, const struct watch *watch);

// How long the slowest write under way has made no progress.
uint64_t staging_stall_time(const struct staging *staging);

// Gives the same jobs again.
struct gzip_source staging_source(struct staging *staging);
