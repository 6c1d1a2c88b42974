#include "hprof/facts.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "hprof/write.h"

#define PREFIX "heapdump jvm 1:\n"
#define STRING_ID UINT32_MAX // above the ids of our names, and no address of the JDK's
#define MAX_LENGTH 4096

const char *const JVM_FIGURE_KEYS[JVM_FIGURE_COUNT] = {
	[HEAP_USED] = "heap_used",
	[HEAP_LIMIT] = "heap_limit",
	[REGION_SIZE] = "region_size",
	[METASPACE_USED] = "metaspace_used",
	[METASPACE_LIMIT] = "metaspace_limit",
	[DIRECT_USED] = "direct_used",
	[DIRECT_LIMIT] = "direct_limit",
	[RESIDENT_SIZE] = "resident",
	[CGROUP_LIMIT] = "cgroup_limit",
};
const char *const OOM_KIND_KEYS[] = { "heap", "metaspace", "direct", "threads", NULL };
const char *const THRESHOLD_KEYS[METRIC_COUNT] = { "heap", "memory" };

// Only printable ASCII, since other readers decode every string.
static void put_text(struct buffer *to, const char *key, const char *text)
{
	if (!*text)
		return;
	buffer_printf(to, "%s ", key);
	for (; *text; text++)
		buffer_append(to, *text >= ' ' && *text <= '~' ? text : "?", 1);
	buffer_printf(to, "\n");
}

void facts_put(struct buffer *to, const struct jvm_facts *facts)
{
	struct buffer text = { 0 };
	buffer_printf(&text, PREFIX);
	put_text(&text, "error", facts->failed ? OOM_KIND_KEYS[facts->kind] : "");
	put_text(&text, "message", facts->message);
	put_text(&text, "jdk", facts->jdk);
	put_text(&text, "collector", facts->collector);
	for (enum jvm_figure figure = 0; figure < JVM_FIGURE_COUNT; figure++)
		if (facts->figures[figure])
			buffer_printf(&text, "%s %" PRIu64 "\n", JVM_FIGURE_KEYS[figure],
				      facts->figures[figure]);
	if (facts->crossing.happened)
		buffer_printf(&text,
			      "threshold %s\nthreshold_used %" PRIu64 "\nthreshold_limit %" PRIu64
			      "\nthreshold_early %d\n",
			      THRESHOLD_KEYS[facts->crossing.kind], facts->crossing.level.used,
			      facts->crossing.level.limit, facts->crossing.is_early);
	to->failed |= text.failed;
	hprof_put_string(to, STRING_ID, buffer_text(&text), (uint32_t)text.size);
	buffer_deinit(&text);
}

static void take_text(const char *lines, const char *key, char *to, size_t size)
{
	const char *value = text_value(lines, key);
	if (value)
		text_copy(to, min_u64(size, strcspn(value, "\n") + 1), value);
}

static struct crossing take_crossing(const char *lines)
{
	struct crossing crossing = { 0 };
	char kind[16] = "";
	uint64_t is_early = 0;
	take_text(lines, "threshold", kind, sizeof(kind));
	text_number(lines, "threshold_used", &crossing.level.used);
	text_number(lines, "threshold_limit", &crossing.level.limit);
	crossing.is_early = text_number(lines, "threshold_early", &is_early) && is_early;
	crossing.kind =
		strcmp(kind, THRESHOLD_KEYS[METRIC_HEAP]) == 0 ? METRIC_HEAP : METRIC_MEMORY;
	crossing.happened = strcmp(kind, THRESHOLD_KEYS[crossing.kind]) == 0;
	return crossing;
}

bool facts_parse(const uint8_t *text, size_t length, struct jvm_facts *ret)
{
	if (length < strlen(PREFIX) || memcmp(text, PREFIX, strlen(PREFIX)) != 0)
		return false;
	char lines[MAX_LENGTH + 1] = "", kind[16] = "";
	memcpy(lines, text, min_u64(length, MAX_LENGTH));
	*ret = (struct jvm_facts){ .crossing = take_crossing(lines) };
	take_text(lines, "error", kind, sizeof(kind));
	take_text(lines, "message", ret->message, sizeof(ret->message));
	take_text(lines, "jdk", ret->jdk, sizeof(ret->jdk));
	take_text(lines, "collector", ret->collector, sizeof(ret->collector));
	for (enum oom_kind known = 0; known < OOM_KIND_COUNT; known++) {
		if (strcmp(kind, OOM_KIND_KEYS[known]) != 0)
			continue;
		ret->failed = true;
		ret->kind = known;
	}
	for (enum jvm_figure figure = 0; figure < JVM_FIGURE_COUNT; figure++)
		text_number(lines, JVM_FIGURE_KEYS[figure], &ret->figures[figure]);
	return true;
}
