#include "hprof/account.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/text.h"
#include "hprof/write.h"

#define PREFIX "heapdump memory 1:\n"
#define STRING_ID (UINT32_MAX - 1) // beside that of the JVM's facts
#define MAX_LENGTH (32 * KIB)
#define MOST_BYTES ((uint64_t)1 << 50) // so that no sum overflows

const char *const MEMORY_KIND_KEYS[MEMORY_KIND_COUNT] = {
	[MEMORY_HEAP] = "heap",
	[MEMORY_COLLECTOR] = "collector",
	[MEMORY_CLASSES] = "classes",
	[MEMORY_CODE] = "code",
	[MEMORY_STACKS] = "stacks",
	[MEMORY_MALLOC_USED] = "malloc_used",
	[MEMORY_MALLOC_FREE] = "malloc_free",
	[MEMORY_MALLOC_UNREAD] = "malloc_unread",
	[MEMORY_LIBRARIES] = "libraries",
	[MEMORY_FILES] = "files",
	[MEMORY_SHARED] = "shared",
	[MEMORY_REST] = "rest",
	[MEMORY_UNSPLIT] = "unsplit",
};
const char *const CHARGE_KEYS[CHARGE_COUNT] = { "other_processes", "tmpfs", "kernel" };
const char *const ACCOUNT_FIGURE_KEYS[ACCOUNT_FIGURE_COUNT] = {
	[MALLOC_ALLOCATED] = "allocated", [MALLOC_FREE] = "free",
	[MALLOC_TRIMMABLE] = "trimmable", [MALLOC_ARENAS] = "arenas",
	[MALLOC_FAULTS] = "faults",	  [SWAPPED] = "swapped",
};
const char *const GROUP_KIND_KEYS[GROUP_KIND_COUNT] = { "field", "jvm", "library", "nobody" };
const char *const ACCOUNT_SOURCE_KEYS[ACCOUNT_SOURCE_COUNT] = { "", "proc", "image", "core" };
const char *const OWNER_GAP_KEYS[OWNER_GAP_COUNT] = {
	[GAP_NONE] = "",	 [GAP_METHOD] = "method", [GAP_ALLOCATOR] = "allocator",
	[GAP_BLOCKS] = "blocks", [GAP_MEMORY] = "memory", [GAP_TIME] = "time",
	[GAP_SMALL] = "small",	 [GAP_FAULT] = "fault",
};

static void put_figures(struct buffer *to, const char *const *keys, const uint64_t *figures,
			size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (figures[i])
			buffer_printf(to, "%s %" PRIu64 "\n", keys[i], figures[i]);
}

// As one word of printable ASCII, since other readers decode every string. Other bytes are spelt
// as in a URL, and a lone % is the empty text.
static void put_word(struct buffer *to, const char *text)
{
	buffer_printf(to, *text ? " " : " %%");
	for (const uint8_t *at = (const uint8_t *)text; *at; at++)
		buffer_printf(to, *at > ' ' && *at <= '~' && *at != '%' ? "%c" : "%%%02x", *at);
}

static void put_group(struct buffer *to, const struct block_group *group)
{
	buffer_printf(to, "group %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %d",
		      GROUP_KIND_KEYS[group->kind], group->count, group->allocated, group->resident,
		      group->block_size, group->is_approximate);
	put_word(to, group->library);
	put_word(to, group->name);
	buffer_printf(to, "\n");
}

void account_put(struct buffer *to, const struct account *account)
{
	if (!account->source)
		return;
	struct buffer text = { 0 };
	buffer_printf(&text, PREFIX "source %s\n", ACCOUNT_SOURCE_KEYS[account->source]);
	if (*account->allocator)
		buffer_printf(&text, "allocator %s\n", account->allocator);
	if (account->gap)
		buffer_printf(&text, "no_owners %s\n", OWNER_GAP_KEYS[account->gap]);
	put_figures(&text, MEMORY_KIND_KEYS, account->resident, MEMORY_KIND_COUNT);
	put_figures(&text, CHARGE_KEYS, account->charges, CHARGE_COUNT);
	put_figures(&text, ACCOUNT_FIGURE_KEYS, account->figures, ACCOUNT_FIGURE_COUNT);
	for (size_t i = 0; i < account->group_count; i++)
		put_group(&text, &account->groups[i]);
	to->failed |= text.failed;
	hprof_put_string(to, STRING_ID, buffer_text(&text),
			 (uint32_t)min_u64(text.size, MAX_LENGTH));
	buffer_deinit(&text);
}

// These take the next word of a line, or nothing past its end.
static void take_word(const char **line, char *to, size_t size)
{
	const char *at = *line, *end = at + strcspn(at, " \n");
	size_t length = 0;
	for (; at < end && length + 1 < size; at++) {
		if (*at != '%') {
			to[length++] = *at;
		} else if (end - at > 2) {
			to[length++] = (char)strtoul((char[]){ at[1], at[2], 0 }, NULL, 16);
			at += 2;
		}
	}
	to[length] = 0;
	*line = end + (*end == ' ');
}

static uint64_t take_number(const char **line)
{
	char word[24];
	take_word(line, word, sizeof(word));
	return min_u64(strtoull(word, NULL, 10), MOST_BYTES);
}

// `otherwise` if it is none of the keys.
static unsigned take_key(const char **line, const char *const *keys, unsigned count,
			 unsigned otherwise)
{
	char word[24];
	take_word(line, word, sizeof(word));
	for (unsigned i = 0; i < count; i++)
		if (strcmp(word, keys[i]) == 0)
			return i;
	return otherwise;
}

static void take_figures(const char *lines, const char *const *keys, uint64_t *figures,
			 size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const char *value = text_value(lines, keys[i]);
		figures[i] = value ? take_number(&value) : 0;
	}
}

static void take_group(const char *line, struct block_group *ret)
{
	ret->kind = take_key(&line, GROUP_KIND_KEYS, GROUP_KIND_COUNT, GROUP_OF_NOBODY);
	ret->count = take_number(&line);
	ret->allocated = take_number(&line);
	ret->resident = take_number(&line);
	ret->block_size = take_number(&line);
	ret->is_approximate = take_number(&line);
	take_word(&line, ret->library, sizeof(ret->library));
	take_word(&line, ret->name, sizeof(ret->name));
}

bool account_parse(const uint8_t *text, size_t length, struct account *ret)
{
	if (length < strlen(PREFIX) || memcmp(text, PREFIX, strlen(PREFIX)) != 0)
		return false;
	char lines[MAX_LENGTH + 1] = "";
	memcpy(lines, text, min_u64(length, MAX_LENGTH));
	*ret = (struct account){ 0 };
	const char *value = text_value(lines, "source");
	if (value)
		ret->source =
			take_key(&value, ACCOUNT_SOURCE_KEYS, ACCOUNT_SOURCE_COUNT, ACCOUNT_NONE);
	if ((value = text_value(lines, "no_owners")))
		ret->gap = take_key(&value, OWNER_GAP_KEYS, OWNER_GAP_COUNT, GAP_FAULT);
	if ((value = text_value(lines, "allocator")))
		take_word(&value, ret->allocator, sizeof(ret->allocator));
	take_figures(lines, MEMORY_KIND_KEYS, ret->resident, MEMORY_KIND_COUNT);
	take_figures(lines, CHARGE_KEYS, ret->charges, CHARGE_COUNT);
	take_figures(lines, ACCOUNT_FIGURE_KEYS, ret->figures, ACCOUNT_FIGURE_COUNT);
	for (value = lines; ret->group_count < MAX_ACCOUNT_GROUPS &&
			    (value = text_value(text_next_line(value), "group"));)
		take_group(value, &ret->groups[ret->group_count++]);
	return true;
}
