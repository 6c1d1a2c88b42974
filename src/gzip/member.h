// Gzip members (RFC 1952) as HPROF readers want them: independent, never empty, and of at most
// GZIP_BLOCK_SIZE bytes of input.
#pragma once

#include "base/buffer.h"
#include "gzip/deflate.h"

#define GZIP_BLOCK_SIZE 1048576

// Appends as many members as `size` needs. With `tagged`, the first names the block size.
MUST_CHECK struct error *gzip_append_members(struct compressor *compressor, const uint8_t *bytes,
					     size_t size, bool tagged, struct buffer *to);
