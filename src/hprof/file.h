// A file as HPROF bytes: as it is, or through gzip.
#pragma once

#include "gzip/reader.h"

struct hprof_file {
	struct input input;
	struct gzip_reader *gzip; // NULL for a plain file
	uint64_t size;		  // on disk
};

// `file` is a regular one, which outlives the result. The other arguments are the gzip reader's.
// Call hprof_file_close in any case.
MUST_CHECK struct error *hprof_file_open(int file, unsigned workers, uint64_t memory,
					 const struct cancel *cancel, struct hprof_file *ret);
void hprof_file_close(struct hprof_file *file);

// Whether it begins as a dump does.
bool hprof_file_is_dump(int file);
