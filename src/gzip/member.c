#include "gzip/member.h"

#include "base/cpu.h"
#include "base/numbers.h"
#include "gzip/tokens.h"

#define FLAG_COMMENT 0x10
#define OS_UNIX 3
#define TEXT_OF(number) #number
#define BLOCK_SIZE_TAG(number) "HPROF BLOCKSIZE=" TEXT_OF(number)
#define HIGHEST_FAST_LEVEL 6
#define PROBE_SIZE (MAX_DISTANCE + 8 * KIB)
#define SAMPLE_SIZE 32
#define SAMPLE_STEP 2039 // a prime, so that no layout can hide from it

struct error *packer_init(struct packer *packer, int level)
{
	bool fast = level <= HIGHEST_FAST_LEVEL;
	*packer = (struct packer){ compressor_create(level),
				   fast ? strided_create(cpu_is_wide()) : NULL };
	return packer->library && (packer->strided || !fast) ? NULL : error_out_of_memory();
}

void packer_deinit(struct packer *packer)
{
	compressor_free(packer->library);
	free(packer->strided);
}

static bool has_even_bytes(const uint8_t *bytes, size_t size)
{
	uint32_t counts[256] = { 0 };
	uint64_t total = 0, equal_pairs = 0;
	for (size_t at = 0; at + SAMPLE_SIZE <= size; at += SAMPLE_STEP)
		for (size_t i = 0; i < SAMPLE_SIZE; i++, total++)
			equal_pairs += counts[bytes[at + i]]++;
	// Among random bytes, one pair in 256 is equal. Allow an eighth more.
	return equal_pairs * 256 * 8 < total * total / 2 * 9;
}

// As images and archives are. Even bytes may still repeat, so a part is tried. Scribbles on `to`.
static bool is_incompressible(struct strided *strided, const uint8_t *bytes, size_t size,
			      uint8_t *to)
{
	return size >= 2 * PROBE_SIZE && has_even_bytes(bytes, size) &&
	       strided_deflate(strided, bytes, size - PROBE_SIZE, size, &(stride_runs){ 0 }, to) >=
		       PROBE_SIZE;
}

static size_t deflate_part(const struct packer *packer, const struct plain *plain, size_t start,
			   size_t size, uint8_t *to, size_t room)
{
	const uint8_t *bytes = plain->bytes.bytes;
	if (packer->strided && plain->runs.count)
		return strided_deflate(packer->strided, bytes, start, start + size, &plain->runs,
				       to);
	if (!packer->strided || !is_incompressible(packer->strided, bytes + start, size, to))
		return compressor_deflate(packer->library, bytes + start, size, to, room);
	struct bit_writer writer = { .to = to };
	tokens_store(bytes + start, size, true, &writer);
	return (size_t)(writer.to - to);
}

static struct error *append_member(const struct packer *packer, const struct plain *plain,
				   size_t start, size_t size, bool tagged, struct buffer *to)
{
	static const char tag[] = BLOCK_SIZE_TAG(GZIP_BLOCK_SIZE);
	const uint8_t header[10] = { 0x1f, 0x8b, 8, tagged ? FLAG_COMMENT : 0, [9] = OS_UNIX };
	buffer_append(to, header, sizeof(header));
	if (tagged)
		buffer_append(to, tag, sizeof(tag));

	size_t room = max_u64(compressor_bound(packer->library, size), strided_bound(size));
	uint8_t *data = buffer_extend(to, room);
	if (!data)
		return error_out_of_memory();
	size_t used = deflate_part(packer, plain, start, size, data, room);
	if (!used)
		return error_create(EXIT_FAILED, "try -z 0", "%s failed", DEFLATE_LIBRARY);
	to->size -= room - used;

	const uint32_t trailer[] = { htole32(deflate_crc32(plain->bytes.bytes + start, size)),
				     htole32((uint32_t)size) };
	buffer_append(to, trailer, sizeof(trailer));
	return buffer_check(to);
}

struct error *gzip_append_members(const struct packer *packer, const struct plain *plain,
				  bool tagged, struct buffer *to)
{
	// Equal parts, since a short last member would compress poorly.
	size_t size = plain->bytes.size;
	for (size_t left = divide_up(size, GZIP_BLOCK_SIZE), start = 0; left > 0; left--) {
		size_t part = divide_up(size - start, left);
		TRY(append_member(packer, plain, start, part, tagged && !start, to));
		start += part;
	}
	return NULL;
}
