#include "hprof/sizes.h"

#include <inttypes.h>

#include "hprof/write.h"

#define PREFIX "heapdump sizes 1:"
#define MAX_NOTE_LENGTH 40

static void flush(struct size_notes *notes)
{
	notes->to->failed |= notes->text.failed;
	hprof_put_string(notes->to, ++notes->last_string_id, buffer_text(&notes->text),
			 (uint32_t)notes->text.size);
	notes->text.size = 0;
}

void size_notes_put(struct size_notes *notes, struct size_note note)
{
	if (notes->text.size + MAX_NOTE_LENGTH > SIZE_NOTES_MAX_LENGTH)
		flush(notes);
	buffer_printf(&notes->text, "%s%c%" PRIx64 "=%" PRIx64 ";", notes->text.size ? "" : PREFIX,
		      note.kind, note.id, note.size);
}

void size_notes_finish(struct size_notes *notes)
{
	flush(notes);
	buffer_deinit(&notes->text);
}

static bool parse_hex(const uint8_t **at, const uint8_t *end, uint8_t terminator, uint64_t *ret)
{
	static const char digits[16] = "0123456789abcdef";
	*ret = 0;
	for (const char *digit; *at < end && (digit = memchr(digits, **at, sizeof(digits))); ++*at)
		*ret = *ret << 4 | (uint64_t)(digit - digits);
	return *at < end && *(*at)++ == terminator;
}

bool size_notes_parse(const uint8_t *text, size_t length,
		      void (*visit)(void *context, struct size_note note), void *context)
{
	if (length < strlen(PREFIX) || memcmp(text, PREFIX, strlen(PREFIX)) != 0)
		return false;
	for (const uint8_t *at = text + strlen(PREFIX), *end = text + length; at < end;) {
		struct size_note note = { .kind = *at++ };
		if (!parse_hex(&at, end, '=', &note.id) || !parse_hex(&at, end, ';', &note.size))
			break;
		visit(context, note);
	}
	return true;
}
