#include "gzip/member.h"

#include "base/numbers.h"
#include "gzip/tokens.h"

#define FLAG_COMMENT 0x10
#define OS_UNIX 3
#define TEXT_OF(number) #number
#define BLOCK_SIZE_TAG(number) "HPROF BLOCKSIZE=" TEXT_OF(number)
#define HIGHEST_FAST_LEVEL 6
#define THOROUGH_LEVEL 8 // which packs texts as tightly as the JDK's level 6
#define RECORDS_SHARE 8	 // below one part in so many, a member counts as one of arrays
#define TEXTS_SHARE 3
#define PROBE_SIZE (MAX_DISTANCE + 8 * KIB)
#define SAMPLE_SIZE 32
#define SAMPLE_STEP 2039 // a prime, so that no layout can hide from it

struct error *packer_init(struct packer *packer, int level, struct packed_sizes *sizes)
{
	bool fast = level <= HIGHEST_FAST_LEVEL;
	*packer = (struct packer){ level, sizes, compressor_create(level), NULL,
				   fast ? strided_create() : NULL };
	return packer->library && (packer->strided || !fast) ? NULL : error_out_of_memory();
}

void packer_deinit(struct packer *packer)
{
	compressor_free(packer->library);
	compressor_free(packer->thorough);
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

static bool is_of_arrays(const struct plain *plain)
{
	size_t of_records = 0;
	VECTOR_FOR_EACH (run, &plain->runs)
		of_records += run->stride ? run->end - run->start : 0;
	return !plain->is_prelude && of_records < plain->bytes.size / RECORDS_SHARE;
}

// The quick way leaves texts an eighth larger than the JDK does, and records a sixteenth smaller.
// The thorough way takes four times as long, so it is only for a file that would be the larger.
static struct compressor *choose_thorough(struct packer *packer)
{
	if (packer->level < HIGHEST_FAST_LEVEL || packer->level >= THOROUGH_LEVEL ||
	    packer->sizes->of_texts <= packer->sizes->all / TEXTS_SHARE)
		return NULL;
	if (!packer->thorough)
		packer->thorough = compressor_create(THOROUGH_LEVEL);
	return packer->thorough;
}

static size_t deflate_part(struct packer *packer, const struct plain *plain, size_t start,
			   size_t size, uint8_t *to, size_t room)
{
	const uint8_t *bytes = plain->bytes.bytes;
	bool has_arrays = is_of_arrays(plain);
	if (has_arrays && packer->strided &&
	    is_incompressible(packer->strided, bytes + start, size, to)) {
		struct bit_writer writer = { .to = to };
		tokens_store(bytes + start, size, true, &writer);
		return (size_t)(writer.to - to);
	}
	struct compressor *thorough = has_arrays ? choose_thorough(packer) : NULL;
	size_t used = packer->strided && plain->runs.count && !thorough
			      ? strided_deflate(packer->strided, bytes, start, start + size,
						&plain->runs, to)
			      : compressor_deflate(thorough ? thorough : packer->library,
						   bytes + start, size, to, room);
	packer->sizes->of_texts += has_arrays && used < size / 2 ? used : 0;
	return used;
}

static struct error *append_member(struct packer *packer, const struct plain *plain, size_t start,
				   size_t size, bool tagged, struct buffer *to)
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
	packer->sizes->all += used;

	const uint32_t trailer[] = { htole32(deflate_crc32(plain->bytes.bytes + start, size)),
				     htole32((uint32_t)size) };
	buffer_append(to, trailer, sizeof(trailer));
	return buffer_check(to);
}

struct error *gzip_append_members(struct packer *packer, const struct plain *plain, bool tagged,
				  struct buffer *to)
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
