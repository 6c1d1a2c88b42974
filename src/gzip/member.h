// Gzip members (RFC 1952) as HPROF readers want them: independent, never empty, and of at most
// GZIP_BLOCK_SIZE bytes of input.
#pragma once

#include <stdatomic.h>

#include "base/containers/buffer.h"
#include "gzip/deflate.h"
#include "gzip/strided.h"

#define GZIP_BLOCK_SIZE 1048576

// Bytes to compress, and what is known of them.
struct plain {
	struct buffer bytes;
	stride_runs runs;
	bool is_prelude; // names and classes
};

static inline void plain_clear(struct plain *plain)
{
	plain->bytes.size = plain->runs.count = 0;
	plain->is_prelude = false;
}

static inline void plain_deinit(struct plain *plain)
{
	buffer_deinit(&plain->bytes);
	VECTOR_FREE(&plain->runs);
}

// Of the compressed bytes of one file. Its packers share it.
struct packed_sizes {
	_Atomic uint64_t all, of_texts;
};

// One thread uses one.
struct packer {
	int level;
	struct packed_sizes *sizes;
	struct compressor *library;
	struct compressor *thorough; // NULL until it is wanted
	struct strided *strided;     // NULL at the levels that are for size alone
};

// `level` is 1 to 9. Call packer_deinit even after a failure.
MUST_CHECK struct error *packer_init(struct packer *packer, int level, struct packed_sizes *sizes);
void packer_deinit(struct packer *packer);

// Appends as many members as it needs. With `tagged`, the first names the block size.
MUST_CHECK struct error *gzip_append_members(struct packer *packer, const struct plain *plain,
					     bool tagged, struct buffer *to);
