#include "gzip/deflate.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#define RAW_DEFLATE_WINDOW (-15)
#define DEFAULT_MEMORY_LEVEL 8

const char DEFLATE_LIBRARY[] = "zlib";

struct compressor {
	z_stream stream;
};

struct compressor *compressor_create(int level)
{
	// Records grouped by class compress so much better that a low level of ours already
	// beats the JDK's level of the same number.
	static const int levels[] = { 0, 1, 1, 1, 1, 2, 2, 4, 6, 7 };
	struct compressor *compressor = calloc(1, sizeof(*compressor));
	if (compressor &&
	    deflateInit2(&compressor->stream, levels[level], Z_DEFLATED, RAW_DEFLATE_WINDOW,
			 DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
		free(compressor);
		return NULL;
	}
	return compressor;
}

void compressor_free(struct compressor *compressor)
{
	if (compressor)
		deflateEnd(&compressor->stream);
	free(compressor);
}

size_t compressor_bound(struct compressor *compressor, size_t size)
{
	return deflateBound(&compressor->stream, size);
}

size_t compressor_deflate(struct compressor *compressor, const void *from, size_t size, void *to,
			  size_t room)
{
	z_stream *stream = &compressor->stream;
	stream->next_in = from;
	stream->avail_in = (uInt)size;
	stream->next_out = to;
	stream->avail_out = (uInt)room;
	size_t written = deflate(stream, Z_FINISH) == Z_STREAM_END ? stream->total_out : 0;
	deflateReset(stream);
	return written;
}

uint32_t deflate_crc32(const void *bytes, size_t size)
{
	return (uint32_t)crc32(0, bytes, (uInt)size);
}

size_t inflate_member(const void *from, size_t size, void *to, size_t room, size_t *ret_size)
{
	z_stream stream = { from, (uInt)size, .next_out = to, .avail_out = (uInt)room };
	if (inflateInit2(&stream, GZIP_WINDOW) != Z_OK)
		return 0;
	size_t used = inflate(&stream, Z_FINISH) == Z_STREAM_END ? stream.total_in : 0;
	*ret_size = stream.total_out;
	inflateEnd(&stream);
	return used;
}
