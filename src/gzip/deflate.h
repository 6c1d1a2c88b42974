// Raw deflate of whole blocks, by libdeflate or by zlib. One thread uses one compressor.
#pragma once

#include <stddef.h>
#include <stdint.h>

// What zlib takes as the window size of a stream with a gzip header.
#define GZIP_WINDOW (15 + 16)

struct compressor;

extern const char DEFLATE_LIBRARY[];

// `level` is the user's, 1 to 9; each library maps it to its own. NULL when memory is short.
struct compressor *compressor_create(int level);
void compressor_free(struct compressor *compressor);

// Room that is enough for any `size` bytes.
size_t compressor_bound(struct compressor *compressor, size_t size);

// Returns the compressed size, or 0 on failure.
size_t compressor_deflate(struct compressor *compressor, const void *from, size_t size, void *to,
			  size_t room);
uint32_t deflate_crc32(const void *bytes, size_t size);

// Inflates and checks the gzip member at `from`. Returns its compressed size, or 0 if it is
// damaged, cut or larger than `room`. Any thread may call it.
size_t inflate_member(const void *from, size_t size, void *to, size_t room, size_t *ret_size);
