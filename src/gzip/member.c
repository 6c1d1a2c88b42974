#include "gzip/member.h"

#include "base/numbers.h"

#define FLAG_COMMENT 0x10
#define OS_UNIX 3
#define TEXT_OF(number) #number
#define BLOCK_SIZE_TAG(number) "HPROF BLOCKSIZE=" TEXT_OF(number)

static struct error *append_member(struct compressor *compressor, const uint8_t *bytes, size_t size,
				   bool tagged, struct buffer *to)
{
	static const char tag[] = BLOCK_SIZE_TAG(GZIP_BLOCK_SIZE);
	const uint8_t header[10] = { 0x1f, 0x8b, 8, tagged ? FLAG_COMMENT : 0, [9] = OS_UNIX };
	buffer_append(to, header, sizeof(header));
	if (tagged)
		buffer_append(to, tag, sizeof(tag));

	size_t room = compressor_bound(compressor, size);
	uint8_t *data = buffer_extend(to, room);
	if (!data)
		return error_out_of_memory();
	size_t used = compressor_deflate(compressor, bytes, size, data, room);
	if (!used)
		return error_create(EXIT_FAILED, "try -z 0", "%s failed", DEFLATE_LIBRARY);
	to->size -= room - used;

	const uint32_t trailer[] = { htole32(deflate_crc32(bytes, size)), htole32((uint32_t)size) };
	buffer_append(to, trailer, sizeof(trailer));
	return buffer_check(to);
}

struct error *gzip_append_members(struct compressor *compressor, const uint8_t *bytes, size_t size,
				  bool tagged, struct buffer *to)
{
	// Equal parts, since a short last member would compress poorly.
	for (size_t left = divide_up(size, GZIP_BLOCK_SIZE); left > 0; left--) {
		size_t part = divide_up(size, left);
		TRY(append_member(compressor, bytes, part, tagged, to));
		bytes += part;
		size -= part;
		tagged = false;
	}
	return NULL;
}
