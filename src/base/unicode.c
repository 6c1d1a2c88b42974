#include "base/unicode.h"

#define REPLACEMENT 0xfffd
#define NO_UNIT UINT32_MAX

static void append_character(struct buffer *to, uint32_t character)
{
	if (!character || (character >= 0xd800 && character <= 0xdfff))
		character = REPLACEMENT;
	unsigned more =
		(unsigned)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
	uint8_t bytes[4] = { (uint8_t)((more ? 0xff80U >> more : 0) | character >> 6 * more) };
	for (unsigned i = 1; i <= more; i++)
		bytes[i] = (uint8_t)(0x80 | (character >> 6 * (more - i) & 0x3f));
	buffer_append(to, bytes, more + 1);
}

// One UTF-16 unit, or NO_UNIT for a byte that needs no conversion.
static uint32_t take_unit(enum java_encoding encoding, const uint8_t **at, const uint8_t *end)
{
	const uint8_t *bytes = (*at)++;
	if (encoding == LATIN_1)
		return bytes[0];
	if (encoding != MODIFIED_UTF_8) {
		if (*at == end)
			return REPLACEMENT;
		++*at;
		return (uint32_t)(encoding == UTF_16_BIG ? bytes[0] << 8 | bytes[1]
							 : bytes[1] << 8 | bytes[0]);
	}
	if (end - bytes >= 2 && bytes[0] == 0xc0 && bytes[1] == 0x80) {
		++*at;
		return 0;
	}
	if (end - bytes < 3 || bytes[0] != 0xed || bytes[1] >> 6 != 2 || bytes[2] >> 6 != 2)
		return bytes[0] ? NO_UNIT : 0;
	*at += 2;
	return 0xd000U | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
}

void unicode_append(struct buffer *to, enum java_encoding encoding, const uint8_t *bytes,
		    size_t size)
{
	for (const uint8_t *at = bytes, *end = bytes + size; at < end;) {
		uint32_t unit = take_unit(encoding, &at, end);
		const uint8_t *after = at;
		uint32_t low = unit >> 10 == 0xd800 >> 10 && at < end
				       ? take_unit(encoding, &after, end)
				       : 0;
		if (low >> 10 == 0xdc00 >> 10) {
			unit = 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
			at = after;
		}
		if (unit == NO_UNIT)
			buffer_append(to, at - 1, 1);
		else
			append_character(to, unit);
	}
}
