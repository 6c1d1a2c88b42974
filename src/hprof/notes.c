#include "hprof/notes.h"

#include <inttypes.h>

#include "hprof/write.h"

#define MAX_NOTE_LENGTH 40

static const char *const PREFIXES[] = {
	[NOTES_ON_SIZES] = "heapdump sizes 1:",
	[NOTES_ON_TYPES] = "heapdump types 1:",
	[NOTES_ON_OWNERS] = "heapdump owners 1:",
};

static void flush(struct notes *notes)
{
	notes->to->failed |= notes->text.failed;
	if (notes->text.size)
		hprof_put_string(notes->to, ++notes->last_string_id, buffer_text(&notes->text),
				 (uint32_t)notes->text.size);
	notes->text.size = 0;
}

void notes_begin(struct notes *notes, enum note_topic topic)
{
	flush(notes);
	notes->topic = topic;
	buffer_printf(&notes->text, "%s", PREFIXES[topic]);
}

void notes_put(struct notes *notes, enum note_kind kind, uint64_t id, uint64_t value)
{
	if (notes->text.size + MAX_NOTE_LENGTH > NOTES_MAX_LENGTH)
		notes_begin(notes, notes->topic);
	buffer_printf(&notes->text, "%c%" PRIx64 "=%" PRIx64 ";", kind, id, value);
}

void notes_finish(struct notes *notes)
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

bool notes_parse(enum note_topic topic, const uint8_t *text, size_t length,
		 void (*visit)(void *context, struct note note), void *context)
{
	size_t prefix = strlen(PREFIXES[topic]);
	if (length < prefix || memcmp(text, PREFIXES[topic], prefix) != 0)
		return false;
	for (const uint8_t *at = text + prefix, *end = text + length; at < end;) {
		struct note note = { .kind = *at++ };
		if (!parse_hex(&at, end, '=', &note.id) || !parse_hex(&at, end, ';', &note.value))
			break;
		visit(context, note);
	}
	return true;
}
