#include "gzip/deflate.h"

#include <libdeflate.h>

const char DEFLATE_LIBRARY[] = "libdeflate";

static struct libdeflate_compressor *unwrap(struct compressor *compressor)
{
	return (struct libdeflate_compressor *)compressor;
}

struct compressor *compressor_create(int level)
{
	// Records grouped by class compress so much better that a low level of ours already
	// beats the JDK's level of the same number.
	static const int levels[] = { 0, 1, 1, 1, 1, 1, 1, 3, 6, 7 };
	return (struct compressor *)libdeflate_alloc_compressor(levels[level]);
}

void compressor_free(struct compressor *compressor)
{
	libdeflate_free_compressor(unwrap(compressor));
}

size_t compressor_bound(struct compressor *compressor, size_t size)
{
	return libdeflate_deflate_compress_bound(unwrap(compressor), size);
}

size_t compressor_deflate(struct compressor *compressor, const void *from, size_t size, void *to,
			  size_t room)
{
	return libdeflate_deflate_compress(unwrap(compressor), from, size, to, room);
}

uint32_t deflate_crc32(const void *bytes, size_t size)
{
	return libdeflate_crc32(0, bytes, size);
}

size_t inflate_member(const void *from, size_t size, void *to, size_t room, size_t *ret_size)
{
	struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
	size_t used = 0;
	if (decompressor && libdeflate_gzip_decompress_ex(decompressor, from, size, to, room, &used,
							  ret_size) != LIBDEFLATE_SUCCESS)
		used = 0;
	libdeflate_free_decompressor(decompressor);
	return used;
}
